import type { BackendEvent } from '../backends/session.ts';
import type { Outcome, Waits } from '../store/agent.ts';
import { formatDuration } from '../util/duration.ts';
import { AwakeClock, Timer } from '../util/timer.ts';

export interface Limits {
  timeoutMs: number;
  modelStallMs: number;
  toolStallMs: number;
  maxTokens: number | null;
}

type Spent = Pick<Waits, 'tokensBefore' | 'workedMs'>;
type Answer = 'start' | 'turn' | 'command';

/** However short the model's limit is, a backend needs seconds to load. */
const shortestStartMs = 5000;

/** Watches one stretch of work for its time limit, its token budget and silence. A limit of 0 is none. */
export class Watchdog {
  readonly #limits: Limits;
  readonly #onLimit: (outcome: Outcome) => void;
  readonly #timer = new Timer();
  readonly #clock = new AwakeClock();
  readonly #tools = new Map<string, string>();
  #startedAt = 0;
  /** The backend's last word, if that was a retry. */
  #retry: Extract<BackendEvent, { type: 'retry' }> | undefined;
  #heardAt = 0;
  #pausedAt: number | undefined;
  #tokensBefore = 0;
  #awaiting: Answer | undefined;
  #watching = false;

  constructor(limits: Limits, onLimit: (outcome: Outcome) => void) {
    this.#limits = limits;
    this.#onLimit = onLimit;
  }

  start({ tokensBefore, workedMs }: Spent): void {
    this.#watching = true;
    this.#tokensBefore = tokensBefore;
    this.#pausedAt = undefined;
    this.#startedAt = this.#clock.now() - workedMs;
    this.#look();
  }

  get spent(): Spent {
    return { tokensBefore: this.#tokensBefore, workedMs: this.#clock.now() - this.#startedAt };
  }

  stop(): void {
    this.#watching = false;
    this.#timer.clear();
  }

  /** Silence counts only while the backend owes an answer. A command is one long tool call. */
  async during<T>(awaiting: Answer, work: () => Promise<T>): Promise<T> {
    this.#tools.clear();
    if (awaiting === 'command') this.#tools.set('', 'The command');
    this.#awaiting = awaiting;
    this.hear();
    this.#look();
    try {
      return await work();
    } finally {
      this.#awaiting = undefined;
    }
  }

  hear(): void {
    this.#heardAt = this.#clock.now();
    this.#retry = undefined;
  }

  observe(event: BackendEvent): void {
    // A backend that retries is still without an answer.
    if (event.type === 'retry') this.#retry = event;
    else if (event.type !== 'quota') this.hear();
    if (event.type === 'tool') {
      if (event.status === 'running') this.#tools.set(event.id, `The tool call "${event.title}"`);
      else this.#tools.delete(event.id);
      this.#look();
    }
    const { maxTokens } = this.#limits;
    if (this.#watching && event.type === 'usage' && maxTokens && (event.tokens ?? 0) - this.#tokensBefore > maxTokens) {
      this.#onLimit({ state: 'failed', reason: 'budget', detail: `It used more than its ${maxTokens} tokens.` });
    }
  }

  /** Time spent waiting for a person counts toward nothing. */
  pause(): void {
    this.#pausedAt ??= this.#clock.now();
    this.#timer.clear();
  }

  resume(): void {
    this.#startedAt += this.#clock.now() - (this.#pausedAt ?? this.#clock.now());
    this.#pausedAt = undefined;
    this.hear();
    this.#look();
  }

  #look(): void {
    if (!this.#watching || this.#pausedAt !== undefined) return;
    const [tool] = this.#tools.values();
    const { toolStallMs, modelStallMs } = this.#limits;
    const starting = this.#awaiting === 'start';
    const stallMs = tool ? toolStallMs : starting ? Math.max(modelStallMs, shortestStartMs) : modelStallMs;
    const stallsAt = this.#awaiting && stallMs ? this.#heardAt + stallMs : Number.POSITIVE_INFINITY;
    const now = this.#clock.now();
    const deadline = this.#startedAt + (this.#limits.timeoutMs || Number.POSITIVE_INFINITY);
    if (now >= deadline) {
      const detail = `Its ${formatDuration(this.#limits.timeoutMs)} were up.`;
      this.#onLimit({ state: 'failed', reason: 'timeout', detail });
    } else if (now >= stallsAt && this.#retry?.limit) {
      const detail = `Its backend was held up by a limit for ${formatDuration(stallMs)} (${this.#retry.text}).`;
      this.#onLimit({ state: 'failed', reason: 'quota', detail, limit: this.#retry.limit });
    } else if (now >= stallsAt) {
      const detail = `${tool ?? (starting ? 'The backend' : 'The model')} was silent for ${formatDuration(stallMs)}.`;
      this.#onLimit({ state: 'failed', reason: 'stalled', detail });
    } else this.#timer.set(Math.min(deadline - now, stallsAt - now, AwakeClock.tickMs), () => this.#look());
  }
}
