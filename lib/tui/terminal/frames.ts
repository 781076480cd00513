import { Timer } from '../../util/timer.ts';
import { frameMs } from '../widgets/style.ts';

const shortestGapMs = 20;

/** Decides when to draw: at once after a quiet spell, else a little later, and never while nothing changes. */
export class Frames {
  readonly #draw: (now: number) => boolean;
  readonly #fail: (error: unknown) => void;
  readonly #next = new Timer();
  readonly #tick = new Timer();
  #drawnAt = 0;
  #stopped = false;

  /** `draw` says whether the picture moves by itself, as a spinner does. */
  constructor(draw: (now: number) => boolean, fail: (error: unknown) => void) {
    this.#draw = draw;
    this.#fail = fail;
  }

  readonly request = (): void => {
    if (!this.#stopped && !this.#next.isSet)
      this.#next.set(this.#drawnAt + shortestGapMs - performance.now(), () => this.#run());
  };

  stop(): void {
    this.#stopped = true;
    this.#next.clear();
    this.#tick.clear();
  }

  #run(): void {
    // A slow link skips frames instead of falling behind.
    if (process.stdout.writableNeedDrain) return this.#next.set(shortestGapMs, () => this.#run());
    this.#drawnAt = performance.now();
    try {
      if (this.#draw(Date.now()) && !this.#stopped) this.#tick.set(frameMs - (Date.now() % frameMs), this.request);
    } catch (error) {
      this.#fail(error);
    }
  }
}
