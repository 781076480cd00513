import { type AgentRecord, finishing, isActive, type NextTask, type Outcome, requeued } from '../store/agent.ts';
import { writeAgent } from '../store/agents.ts';
import { type TranscriptEvent, TranscriptWriter } from '../store/transcript.ts';
import type { Environment } from '../util/environment.ts';
import { redactAll, secretValues } from '../util/redact.ts';
import { Timer } from '../util/timer.ts';
import { type Phase, phases, requireMove } from './phases.ts';

const progressEveryMs = 100;
const mostNotices = 20;

/** Holds an agent's phase, and writes its record and its transcript, without credentials. */
export class Journal {
  readonly record: AgentRecord;
  /** The values of the caller's secret variables. */
  readonly secrets: string[];
  readonly #transcript: TranscriptWriter;
  readonly #onWrite: (record: AgentRecord) => void;
  readonly #nextWrite = new Timer();
  #phase: Phase = 'preparing';
  #writtenAt = 0;

  constructor(record: AgentRecord, env: Environment, onWrite: (record: AgentRecord) => void) {
    this.record = record;
    this.secrets = secretValues(env);
    this.#transcript = new TranscriptWriter(record);
    this.#onWrite = onWrite;
  }

  get phase(): Phase {
    return this.#phase;
  }

  redact<T>(value: T): T {
    return redactAll(value, this.secrets);
  }

  log(event: TranscriptEvent): void {
    this.logRedacted(this.redact(event));
  }

  logRedacted(event: TranscriptEvent): void {
    this.#transcript.add(event);
  }

  /** A working agent is `waiting` for as long as it has a question. */
  update(changes: Partial<AgentRecord>): void {
    const { record } = this;
    const before = record.state;
    Object.assign(record, changes);
    if (changes.denied) record.denied = this.redact(changes.denied);
    if (isActive(record) && record.state !== 'starting') record.state = record.question ? 'waiting' : 'running';
    const { state, reason, detail } = record;
    if (state !== before) this.log({ type: 'state', state, reason, detail });
    this.#nextWrite.clear();
    this.#writtenAt = performance.now();
    writeAgent(record);
    this.#onWrite(record);
  }

  /** For what only shows progress: written at once after a quiet spell, else a little later. */
  showProgress(changes: Partial<AgentRecord>): void {
    Object.assign(this.record, changes);
    const dueInMs = this.#writtenAt + progressEveryMs - performance.now();
    if (dueInMs <= 0) this.update({});
    else if (!this.#nextWrite.isSet) this.#nextWrite.set(dueInMs, () => this.update({}));
  }

  enter(phase: Phase, changes?: Partial<AgentRecord>): void {
    requireMove(this.#phase, phase);
    this.#phase = phase;
    const state = (!this.record.takenOver && phases[phase].state) || this.record.state;
    if (changes) this.update({ state, ...changes });
  }

  finish(outcome: Outcome, retained: boolean): void {
    const detail = this.redact(outcome.detail);
    const ending = { ...finishing(this.record, outcome), detail, retained, pid: retained ? this.record.pid : null };
    this.enter(retained ? 'retained' : 'ended', ending);
  }

  /** Leaves the present task to another process. */
  requeue(next: Partial<NextTask>, changes: Partial<AgentRecord> = {}): void {
    const { record } = this;
    const ending = finishing(record, { state: 'cancelled', reason: 'stopped', detail: null });
    this.enter('ended', { ...ending, ...requeued(record, { ...record.next, ...next }), ...changes });
  }

  notice(said: string): void {
    const text = this.redact(said);
    if (this.record.notices.includes(text) || this.record.notices.length >= mostNotices) return;
    this.log({ type: 'notice', text });
    this.update({ notices: [...this.record.notices, text] });
  }
}
