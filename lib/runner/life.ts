import limits from '../../config/limits.json' with { type: 'json' };
import { BackendError, type BackendEvent, type Session, type TurnEnd } from '../backends/session.ts';
import { messageOf } from '../os/errors.ts';
import { Timer } from '../os/timer.ts';
import { type AgentRecord, type AgentSpec, beginning, isFinished, type Outcome } from '../store/agent.ts';
import { readBrief, writeReport } from '../store/agents.ts';
import { readOwnReport } from '../store/mail.ts';
import type { RunRecord } from '../store/run.ts';
import { clip } from '../text/plain.ts';
import { restoreTree } from '../workspace/checkout.ts';
import type { BackendProcess } from './backend-process.ts';
import type { Journal } from './journal.ts';
import { Mailbox } from './mailbox.ts';
import { Observer } from './observer.ts';
import { markStart, prepareFiles } from './prepare-files.ts';
import { checkFailure, nudge, reportRequest } from './prompts.ts';
import { policyFor, Questions } from './questions.ts';
import { runCommand } from './run-command.ts';
import { saveWork, unsaved } from './save.ts';
import type { Viewers } from './viewers.ts';
import { Watchdog } from './watchdog.ts';

const checkRetries = 2;
const completed: Outcome = { state: 'completed', reason: null, detail: null };

export interface Surroundings {
  run: RunRecord;
  spec: AgentSpec;
  journal: Journal;
  backend: BackendProcess;
  viewers: Viewers;
  advise(agent: AgentRecord): Promise<string | null>;
}

/** One agent, from its brief to its report, and again for each `resume`. */
export class Life {
  readonly questions: Questions;
  readonly mailbox: Mailbox;
  /** Resolves when the current stretch of work has its outcome stored. */
  done: Promise<void> = Promise.resolve();
  readonly #at: Surroundings;
  readonly #observer: Observer;
  readonly #watchdog: Watchdog;
  readonly #grace = new Timer();
  #session: Session | undefined;
  #sessionAlive = false;
  #phase: 'between' | 'turn' | 'concluding' = 'between';
  /** Set when something other than the agent decides how it ends. */
  #ending: Outcome | undefined;
  #killed = new AbortController();
  #answered = false;

  constructor(at: Surroundings) {
    const { run, spec, journal, backend } = at;
    this.#at = at;
    this.#observer = new Observer(journal, spec.bee, () => void this.#session?.steer(nudge));
    this.#watchdog = new Watchdog({ ...run.settings, timeoutMs: spec.timeoutMs }, (outcome) => this.windDown(outcome));
    this.questions = new Questions(policyFor(run, spec, backend.place), run.settings.attended, journal, this.#watchdog);
    this.mailbox = new Mailbox(journal, this.#observer);
  }

  start(): void {
    const { run, journal, backend, viewers } = this.#at;
    this.done = this.#live(async () => {
      await prepareFiles(backend.place, run, journal);
      const listener = { onEvent: this.#onEvent, onPermission: this.questions.ask.bind(this.questions) };
      const open = (): Promise<Session> => backend.open(journal.record, listener, viewers.size);
      const session = await this.#unlessKilled(() => this.#watchdog.during('start', open));
      this.#session = session;
      this.#sessionAlive = true;
      void session.exited.then(() => this.#onBackendExit());
      viewers.show(session);
      journal.move('ready', { model: session.model ?? journal.record.model, thinking: session.thinking });
      return this.#work(session, readBrief(journal.record));
    });
  }

  resume(prompt: string): void {
    const session = this.#session as Session;
    this.#ending = undefined;
    this.#observer.report.forget();
    this.#at.journal.move('resume', beginning());
    this.done = this.#live(async () => {
      await markStart(this.#at.backend.place, this.#at.journal);
      return this.#work(session, prompt);
    });
  }

  /** Asks for the report now, and ends the agent after the grace time. */
  windDown(outcome: Outcome): void {
    if (this.#ending || this.#phase === 'concluding') return;
    if (this.#phase !== 'turn') return this.kill(outcome);
    this.#ending = outcome;
    this.#watchdog.stop();
    this.#grace.set(this.#at.run.settings.graceMs, () => this.kill(outcome));
    this.#session?.cancel();
    this.questions.withdrawAll();
  }

  kill(outcome: Outcome): void {
    if (this.#phase === 'concluding') return;
    this.#ending = outcome;
    this.#killed.abort();
    void this.#at.backend.endAll();
  }

  readonly #onEvent = (event: BackendEvent): void => {
    if (isFinished(this.#at.journal.record)) return;
    this.#observer.observe(event);
    this.#watchdog.observe(event);
    if (event.type === 'output') this.#at.viewers.broadcast(event.text);
  };

  #onBackendExit(): void {
    this.#sessionAlive = false;
    if (this.#at.journal.record.retained) this.#at.journal.update({ retained: false });
  }

  async #unlessKilled<T>(work: () => Promise<T>): Promise<T> {
    const { signal } = this.#killed;
    signal.throwIfAborted();
    return Promise.race([work(), new Promise<never>((_, reject) => (signal.onabort = () => reject(signal.reason)))]);
  }

  async #live(work: () => Promise<Outcome>): Promise<void> {
    this.#phase = 'between';
    this.#answered = false;
    this.#watchdog.start(this.#at.journal.record.usage.tokens ?? 0);
    const outcome = await work().catch((error: unknown): Outcome => {
      return {
        state: 'failed',
        reason: error instanceof BackendError ? error.reason : 'crashed',
        detail: messageOf(error),
      };
    });
    this.#phase = 'concluding';
    this.#watchdog.stop();
    this.#grace.clear();
    this.questions.withdrawAll();
    await this.#conclude(this.#ending ?? outcome);
  }

  async #work(session: Session, brief: string): Promise<Outcome> {
    const { spec, journal } = this.#at;
    let end = await this.#turn(session, brief, 'brief');
    for (let retries = 0, heardLateNotes = false; ; ) {
      if (this.#ending) {
        if (end.end === 'cancelled') await this.#turn(session, reportRequest(this.#ending), 'mu');
        return this.#ending;
      }
      if (end.end === 'failed') return { state: 'failed', reason: end.reason, detail: end.detail };
      if (end.end === 'cancelled') return { state: 'failed', reason: 'exit', detail: 'The backend gave up its turn.' };
      // Notes get one last turn, or two bees could keep each other going.
      if (!journal.record.command && this.mailbox.collect().some(({ note }) => !note || !heardLateNotes)) {
        heardLateNotes = true;
        end = await this.#turn(session, '', 'mail');
        continue;
      }
      if (spec.check === null) return completed;
      const { exitCode, output } = await this.#check(spec.check);
      if (exitCode === 0 && (journal.record.command || this.mailbox.collect().every(({ note }) => note)))
        return completed;
      if (exitCode === 0) continue;
      if (journal.record.command || retries++ === checkRetries) {
        return { state: 'failed', reason: 'check', detail: `The check exited with ${exitCode}.` };
      }
      end = await this.#turn(session, checkFailure(spec.check, exitCode, output), 'mu');
    }
  }

  async #turn(session: Session, text: string, source: 'brief' | 'mu' | 'mail'): Promise<TurnEnd> {
    const { journal, backend } = this.#at;
    const { workspace, worktree } = backend.place;
    const { checked, to, command } = journal.record;
    if (checked && workspace && worktree && to) await restoreTree(workspace, worktree, to);
    if (checked) journal.update({ checked: false });
    if (source !== 'mail') this.#observer.log({ type: 'heard', source, text: clip(text, limits.noteBytes) });
    this.#observer.report.nextTurn(source === 'mail');
    this.#answered = false;
    this.#phase = 'turn';
    const turn = (): Promise<TurnEnd> =>
      this.#watchdog.during(command ? 'command' : 'turn', () => this.mailbox.turn(session, text));
    const end = await this.#unlessKilled(turn);
    this.#phase = 'between';
    this.#answered = end.end === 'done';
    this.#observer.speech?.flush();
    return end;
  }

  /** The patch is saved first, so that what the check writes stays out of it. */
  async #check(command: string): Promise<{ exitCode: number; output: string }> {
    const { journal, backend } = this.#at;
    await backend.endLeftovers();
    const saved = await saveWork(backend.place.workspace, journal.record);
    const pending = { command, exitCode: null, output: null };
    journal.update({ ...saved, checked: true, check: pending, activity: `check: ${command}` });
    const result = await this.#unlessKilled(() => runCommand(backend.place, command));
    journal.log({ type: 'command', purpose: 'check', command, ...result });
    journal.update({ check: { command, exitCode: result.exitCode, output: result.output.slice(-2000) } });
    return result;
  }

  async #conclude(proposed: Outcome): Promise<void> {
    const { spec, journal, backend, viewers, advise } = this.#at;
    const { record } = journal;
    const keepSession = spec.resumable && this.#sessionAlive && this.#answered && !this.#killed.signal.aborted;
    await (keepSession ? backend.endLeftovers() : backend.endAll());
    const { report, speech } = this.#observer;
    const written = record.command ? readOwnReport(record) : undefined;
    if (written) speech?.observe({ type: 'text', text: `\n${written}` });
    speech?.flush();
    let outcome = proposed;
    try {
      Object.assign(record, await saveWork(backend.place.workspace, record));
    } catch (error) {
      record.unsaved = true;
      outcome = { state: 'failed', reason: 'crashed', detail: unsaved(record, messageOf(error)) };
    }
    writeReport(record, written ?? (await viewers.lastOutput()) ?? (this.#answered ? report.answer : report.soFar));
    const changedNothing = record.from === null ? !this.#observer.sawEdit : record.patch === null;
    if (outcome.state === 'completed' && !spec.role.readOnly && record.denied.length > 0 && changedNothing) {
      outcome = { state: 'failed', reason: 'denied', detail: 'It was denied what it asked for, and changed nothing.' };
    }
    if (record.patch) record.patch.advice ??= await advise(record);
    const retained = keepSession && this.#sessionAlive && !record.unsaved;
    journal.finish(outcome, { retained, pid: retained ? record.pid : null });
  }
}
