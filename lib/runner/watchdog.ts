import type { BackendEvent } from '../backends/session.ts';
import { Timer } from '../os/timer.ts';
import type { Outcome } from '../store/agent.ts';
import { formatDuration } from '../text/duration.ts';

export interface Limits {
  timeoutMs: number;
  modelStallMs: number;
  toolStallMs: number;
  maxTokens: number | null;
}

/** Watches one stretch of work for its time limit, its token budget and silence. A limit of 0 is none. */
export class Watchdog {
  readonly #limits: Limits;
  readonly #bark: (outcome: Outcome) => void;
  readonly #timer = new Timer();
  readonly #tools = new Map<string, string>();
  #deadline = 0;
  #heardAt = 0;
  #pausedAt: number | undefined;
  #tokensBefore = 0;
  #inTurn = false;
  #watching = false;

  constructor(limits: Limits, bark: (outcome: Outcome) => void) {
    this.#limits = limits;
    this.#bark = bark;
  }

  // `performance.now` stands still while the machine sleeps, so a closed laptop is no stall.
  start(tokensBefore: number): void {
    this.#watching = true;
    this.#tokensBefore = tokensBefore;
    this.#pausedAt = undefined;
    this.#deadline = performance.now() + (this.#limits.timeoutMs || Number.POSITIVE_INFINITY);
    this.#look();
  }

  stop(): void {
    this.#watching = false;
    this.#timer.clear();
  }

  /** Silence counts only during a turn. A command is one long tool call. */
  async duringTurn<T>(command: boolean, turn: () => Promise<T>): Promise<T> {
    this.#tools.clear();
    if (command) this.#tools.set('', 'The command');
    this.#inTurn = true;
    this.hear();
    this.#look();
    try {
      return await turn();
    } finally {
      this.#inTurn = false;
    }
  }

  hear(): void {
    this.#heardAt = performance.now();
  }

  observe(event: BackendEvent): void {
    // A backend that retries is still without an answer.
    if (event.type !== 'retry') this.hear();
    if (event.type === 'tool') {
      if (event.status === 'running') this.#tools.set(event.id, `The tool call "${event.title}"`);
      else this.#tools.delete(event.id);
      this.#look();
    }
    const { maxTokens } = this.#limits;
    if (this.#watching && event.type === 'usage' && maxTokens && (event.tokens ?? 0) - this.#tokensBefore > maxTokens) {
      this.#bark({ state: 'failed', reason: 'budget', detail: `It used more than its ${maxTokens} tokens.` });
    }
  }

  /** Time spent waiting for a person counts toward nothing. */
  pause(): void {
    this.#pausedAt ??= performance.now();
    this.#timer.clear();
  }

  resume(): void {
    this.#deadline += performance.now() - (this.#pausedAt ?? performance.now());
    this.#pausedAt = undefined;
    this.hear();
    this.#look();
  }

  #look(): void {
    if (!this.#watching || this.#pausedAt !== undefined) return;
    const [tool] = this.#tools.values();
    const stallMs = tool ? this.#limits.toolStallMs : this.#limits.modelStallMs;
    const stallsAt = this.#inTurn && stallMs ? this.#heardAt + stallMs : Number.POSITIVE_INFINITY;
    const now = performance.now();
    if (now >= this.#deadline) {
      const detail = `Its ${formatDuration(this.#limits.timeoutMs)} were up.`;
      this.#bark({ state: 'failed', reason: 'timeout', detail });
    } else if (now >= stallsAt) {
      const detail = `${tool ?? 'The model'} was silent for ${formatDuration(stallMs)}.`;
      this.#bark({ state: 'failed', reason: 'stalled', detail });
    } else this.#timer.set(Math.min(this.#deadline, stallsAt) - now, () => this.#look());
  }
}
