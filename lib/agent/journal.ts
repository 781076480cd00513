import { type AgentRecord, finishing, type Outcome } from '../store/agent.ts';
import { writeAgent } from '../store/agents.ts';
import { type TranscriptEvent, TranscriptWriter } from '../store/transcript.ts';
import { Timer } from '../util/timer.ts';
import { type Happening, nextState } from './states.ts';

const glanceEveryMs = 100;
const happenings = { completed: 'complete', failed: 'fail', cancelled: 'cancel' } as const;

/** Writes an agent's state and transcript. */
export class Journal {
  readonly record: AgentRecord;
  readonly #transcript: TranscriptWriter;
  readonly #onWrite: (record: AgentRecord) => void;
  readonly #nextGlance = new Timer();
  #writtenAt = 0;

  constructor(record: AgentRecord, onWrite: (record: AgentRecord) => void) {
    this.record = record;
    this.#transcript = new TranscriptWriter(record);
    this.#onWrite = onWrite;
  }

  log(event: TranscriptEvent): void {
    this.#transcript.add(event);
  }

  update(changes: Partial<AgentRecord>): void {
    Object.assign(this.record, changes);
    this.#nextGlance.clear();
    this.#writtenAt = performance.now();
    writeAgent(this.record);
    this.#onWrite(this.record);
  }

  /** For what only shows progress: written at once after a quiet spell, else a little later. */
  glance(changes: Partial<AgentRecord>): void {
    Object.assign(this.record, changes);
    const dueInMs = this.#writtenAt + glanceEveryMs - performance.now();
    if (dueInMs <= 0) this.update({});
    else if (!this.#nextGlance.isSet) this.#nextGlance.set(dueInMs, () => this.update({}));
  }

  move(happening: Happening, changes: Partial<AgentRecord> = {}): void {
    const state = nextState(this.record.state, happening);
    const { reason, detail } = { ...this.record, ...changes };
    if (state !== this.record.state) this.log({ type: 'state', state, reason, detail });
    this.update({ ...changes, state });
  }

  finish(outcome: Outcome, changes: Partial<AgentRecord> = {}): void {
    this.move(happenings[outcome.state], { ...finishing(this.record, outcome), ...changes });
  }

  notice(text: string): void {
    if (this.record.notices.includes(text) || this.record.notices.length >= 20) return;
    this.log({ type: 'notice', text });
    this.update({ notices: [...this.record.notices, text] });
  }
}
