import { BackendError, type BackendEvent, type Session } from '../backends/session.ts';
import { type AgentRecord, type AgentSpec, isFinished, type Outcome } from '../store/agent.ts';
import { readBrief } from '../store/agents.ts';
import type { RunRecord } from '../store/run.ts';
import { messageOf } from '../util/errors.ts';
import { Timer } from '../util/timer.ts';
import type { Inspection } from '../workspace/pool/fill.ts';
import type { BackendProcess } from './backend-process.ts';
import type { Journal } from './journal.ts';
import { Mailbox } from './mailbox.ts';
import { Observer } from './observer.ts';
import { nudge } from './prompts.ts';
import { policyFor, Questions } from './questions.ts';
import type { Viewers } from './viewers.ts';
import { Watchdog } from './watchdog.ts';

export interface Surroundings {
  run: RunRecord;
  spec: AgentSpec;
  journal: Journal;
  backend: BackendProcess;
  viewers: Viewers;
  /** Of the worktree, if that began before the agent was assigned. */
  inspection?: Inspection;
  advise(agent: AgentRecord): Promise<string | null>;
}

/** What lives in a runner: a session with a backend, and all that listens to it. */
export abstract class Tenant {
  readonly questions: Questions;
  /** Resolves when the current stretch of work has its outcome stored. */
  done: Promise<void> = Promise.resolve();
  protected readonly at: Surroundings;
  protected readonly mailbox: Mailbox;
  protected readonly observer: Observer;
  protected readonly watchdog: Watchdog;
  protected readonly grace = new Timer();
  protected session: Session | undefined;
  /** Set when something other than the agent decides how it ends. */
  protected ending: Outcome | undefined;
  protected readonly killed = new AbortController();
  #sessionAlive = false;

  constructor(at: Surroundings) {
    const { run, spec, journal, backend } = at;
    this.at = at;
    this.observer = new Observer(journal, spec.bee, () => void this.session?.steer(nudge));
    this.watchdog = new Watchdog({ ...run.settings, timeoutMs: spec.timeoutMs }, (outcome) => this.windDown(outcome));
    this.questions = new Questions(policyFor(run, spec, backend.place), journal, this.watchdog);
    this.mailbox = new Mailbox(journal, this.observer);
  }

  abstract start(): void;

  abstract windDown(outcome: Outcome): void;

  hearMail(): void {
    this.mailbox.collect();
  }

  kill(outcome: Outcome): void {
    this.ending = outcome;
    this.killed.abort();
    void this.at.backend.endAll();
  }

  /** Whether the session could take another prompt. */
  protected get canGoOn(): boolean {
    return this.#sessionAlive && !this.killed.signal.aborted;
  }

  protected brief(): string {
    return readBrief(this.at.journal.record);
  }

  protected async open(): Promise<Session> {
    const { journal, backend, viewers } = this.at;
    const listener = {
      onEvent: (event: BackendEvent) => this.#onEvent(event),
      onPermission: this.questions.ask.bind(this.questions),
    };
    const opening = (): Promise<Session> => backend.open(journal.record, listener, viewers.size);
    const session = await this.unlessKilled(() => this.watchdog.during('start', opening)).catch((error: unknown) => {
      journal.record.unlaunchable = this.ending?.state !== 'cancelled';
      throw error;
    });
    this.session = session;
    this.#sessionAlive = true;
    void session.exited.then(() => {
      this.#sessionAlive = false;
      if (journal.record.retained) journal.update({ retained: false });
    });
    viewers.show(session);
    const { model, thinking, id } = session;
    journal.move('ready', { model: model ?? journal.record.model, thinking, session: id, unlaunchable: false });
    return session;
  }

  #onEvent(event: BackendEvent): void {
    if (isFinished(this.at.journal.record)) return;
    this.observer.observe(event);
    this.watchdog.observe(event);
    if (event.type === 'output') this.at.viewers.broadcast(event.text);
  }

  protected async unlessKilled<T>(work: () => Promise<T>): Promise<T> {
    const { signal } = this.killed;
    signal.throwIfAborted();
    return new Promise<T>((resolve, reject) => {
      signal.onabort = () => reject(signal.reason);
      work().then(resolve, reject);
    });
  }

  /** Runs one stretch of work under the watchdog. Whatever goes wrong becomes its outcome. */
  protected async guarded(work: () => Promise<Outcome>): Promise<Outcome> {
    this.watchdog.start(this.at.journal.record.usage.tokens ?? 0);
    try {
      return await work();
    } catch (error) {
      return {
        state: 'failed',
        reason: error instanceof BackendError ? error.reason : 'crashed',
        detail: messageOf(error),
      };
    } finally {
      this.watchdog.stop();
      this.grace.clear();
      this.questions.withdrawAll();
    }
  }
}
