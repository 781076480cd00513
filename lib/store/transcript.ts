import { statSync } from 'node:fs';
import limits from '../../config/limits.json' with { type: 'json' };
import type { BackendEvent, ToolEvent } from '../backends/session.ts';
import { appendLines, LogReader } from '../util/json-lines.ts';
import { type AgentRecord, isFinished } from './agent.ts';
import { type AgentRef, agentPaths } from './paths.ts';

export type TranscriptEvent =
  | BackendEvent
  | ({ type: 'state' } & Pick<AgentRecord, 'state' | 'reason' | 'detail'>)
  /** What the agent was told: its brief, a person's message, a note, or a word from mu. */
  | { type: 'heard'; source: 'brief' | 'person' | 'note' | 'mu'; from?: string; text: string }
  | { type: 'permission'; title: string; answer: 'asked' | 'allowed' | 'denied'; why?: string }
  | {
      type: 'command';
      purpose: 'setup' | 'check';
      command: string;
      variant?: string;
      exitCode: number;
      output: string;
    };

export type TranscriptEntry = TranscriptEvent & { at: number };

export function transcriptReader(ref: AgentRef, tailBytes?: number): LogReader<TranscriptEntry> {
  return new LogReader(agentPaths(ref).events, tailBytes);
}

export type ToolCall = ToolEvent & { start: number; end: number };

/** Each of the agent's tool calls as it last stood. One that is still running ends now. */
export function toolCallsOf(agent: AgentRecord): ToolCall[] {
  const calls = new Map<string, ToolCall>();
  for (const entry of agent.command ? [] : transcriptReader(agent).read()) {
    if (entry.type !== 'tool') continue;
    const end = entry.status === 'running' ? Date.now() : entry.at;
    calls.set(entry.id, { ...entry, start: calls.get(entry.id)?.start ?? entry.at, end });
  }
  return [...calls.values()];
}

export const transcriptBytes = (ref: AgentRef): number =>
  statSync(agentPaths(ref).events, { throwIfNoEntry: false })?.size ?? 0;

/** The limit is on each stretch of work: a chat is shown from its transcript, and must not fall silent with age. */
export class TranscriptWriter {
  readonly #path: string;
  #full = false;
  #bytesBefore: number;

  constructor(ref: AgentRef) {
    this.#path = agentPaths(ref).events;
    this.#bytesBefore = transcriptBytes(ref);
  }

  add(event: TranscriptEvent): void {
    if (this.#full && event.type !== 'state') return;
    const size = appendLines(this.#path, [{ at: Date.now(), ...event }]);
    if (event.type === 'state' && isFinished(event)) [this.#full, this.#bytesBefore] = [false, size];
    if (this.#full || size - this.#bytesBefore < limits.transcriptBytes) return;
    this.#full = true;
    const text = `The transcript has reached ${limits.transcriptBytes >> 20} MiB; the rest is not kept, but the report is.`;
    appendLines(this.#path, [{ at: Date.now(), type: 'notice', text }]);
  }
}
