import { Timer } from '../util/timer.ts';
import { type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Workplace } from './place/workplace.ts';

/** A spare's worktree. It is filled ahead, which leaves only the user's latest edits to copy when the task comes. */
export class SpareFiles {
  readonly #fill: () => Promise<void>;
  readonly #refill = new Timer();
  #filled: Promise<void>;
  #isWanted = false;

  constructor(place: Promise<Workplace>, snapshot: Snapshot | null) {
    this.#fill = async () => {
      try {
        const own = await place;
        if (own.workspace && own.worktree) await own.fill(snapshot ?? (await takeSnapshot(own.workspace)));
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
