import type { AgentRecord } from '../store/agent.ts';
import type { RunRecord } from '../store/run.ts';
import type { Taken } from './apply.ts';

/** What a command that came over ssh needs from the machine where it was typed. */
export interface RemoteCaller {
  /** The text of the files that it names, and of stdin as `-`. */
  inputs: Map<string, string>;
  hasTerminal: boolean;
  askLine(prompt: string, signal?: AbortSignal): Promise<string | undefined>;
  /** The work with this id has its snapshot, and has begun. */
  started(id: string): void;
  takePatch(run: RunRecord, agent: AgentRecord, focus: string): Promise<Taken>;
}

export const remote: { caller?: RemoteCaller } = {};
