import { home } from '../store/paths.ts';
import { Timer } from '../util/timer.ts';
import { fillWorktree, type Inspection, inspectWorktree } from '../workspace/pool/fill.ts';
import { claimWorktree } from '../workspace/pool/pool.ts';
import type { Worktree } from '../workspace/pool/slots.ts';
import type { Workspace } from '../workspace/repository.ts';
import { type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Recipe } from './recipe.ts';

/** A spare's worktree. It is filled ahead, which leaves only the user's latest edits to copy when the task comes. */
export class SpareFiles {
  readonly #workspace: Workspace;
  readonly #fill: () => Promise<Worktree | undefined>;
  readonly #refill = new Timer();
  #filled: Promise<Worktree | undefined>;
  #inspection: Inspection | undefined;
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
    this.#workspace = workspace;
    this.#fill = async () => {
      try {
        const files = snapshot ?? (await takeSnapshot(workspace));
        const worktree = await claimWorktree(workspace, runner);
        await fillWorktree(workspace, worktree, files, { ahead: true });
        return worktree;
      } catch {
        // The fill for the task starts afresh, and tells of what is wrong.
        return undefined;
      }
    };
    this.#filled = this.#fill();
  }

  get filled(): Promise<unknown> {
    return this.#filled;
  }

  /** Git rereads every file that was written in the same second as its index, until the index is written again. */
  settle(): void {
    this.#refill.set(1000, () => {
      if (!this.#isWanted) this.#filled = this.#fill();
    });
  }

  /** Looks at the worktree while the snapshot for this task is taken. Null says that the task has gone elsewhere. */
  inspectFor(recipe: Recipe | null): void {
    this.#inspection = undefined;
    if (recipe?.repository?.root !== this.#workspace.repository.root || recipe.isolation === 'shared') return;
    const workspace = { ...this.#workspace, env: recipe.env };
    this.#isWanted = true;
    this.#inspection = this.#filled.then((worktree) => worktree && inspectWorktree(workspace, worktree));
  }

  /** Resolves once nothing more is written to it ahead. */
  async handOver(): Promise<{ inspection?: Inspection }> {
    this.#isWanted = true;
    await this.#filled;
    return { inspection: this.#inspection };
  }
}
