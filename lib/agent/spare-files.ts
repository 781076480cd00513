import { home } from '../store/paths.ts';
import { Timer } from '../util/timer.ts';
import { fillWorktree } from '../workspace/pool/fill.ts';
import { claimWorktree } from '../workspace/pool/pool.ts';
import type { Workspace } from '../workspace/repository.ts';
import { type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Recipe } from './recipe.ts';

/** A spare's worktree. It is filled ahead, which leaves only the user's latest edits to copy when the task comes. */
export class SpareFiles {
  readonly #fill: () => Promise<void>;
  readonly #refill = new Timer();
  #filled: Promise<void>;
  #isWanted = false;

  static fill(
    runner: string,
    { repository, env, isolation }: Recipe,
    snapshot: Snapshot | null,
  ): SpareFiles | undefined {
    if (!repository || isolation === 'shared') return undefined;
    return new SpareFiles(runner, { repository, home: home(), env }, snapshot);
  }

  private constructor(runner: string, workspace: Workspace, snapshot: Snapshot | null) {
    this.#fill = async () => {
      try {
        const files = snapshot ?? (await takeSnapshot(workspace));
        await fillWorktree(workspace, await claimWorktree(workspace, runner), files);
      } catch {
        // The fill for the task will meet the same failure, and report it.
      }
    };
    this.#filled = this.#fill();
  }

  get filled(): Promise<unknown> {
    return this.#filled;
  }

  /** Fills again a second later. Until then, git must reread every file that is as new as its index. */
  refillSoon(): void {
    this.#refill.set(1000, () => {
      if (!this.#isWanted) this.#filled = this.#fill();
    });
  }

  /** Resolves once the spare has stopped writing to the worktree. */
  async handOver(): Promise<void> {
    this.#isWanted = true;
    await this.#filled;
  }
}
