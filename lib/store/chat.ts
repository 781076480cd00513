import { appendLines, readLines } from '../util/json-lines.ts';
import type { AgentRecord } from './agent.ts';
import { agentsOf } from './agents.ts';
import { type AgentRef, runPaths } from './paths.ts';
import type { RunRecord } from './run.ts';
import { readRun } from './runs.ts';

/** A chat's primary agent is stored like the others, under an id that none of them has. */
export const primaryId = 0;
export const primaryOf = (run: string): AgentRef => ({ run, id: primaryId });

/** A user's turn, with the turns that its sub-agents' reports cause. */
export interface Turn {
  key: string;
  request: string;
  /** The tree of the workspace when it began. */
  before: string;
}

/** What a chat's record has beyond a run's. */
export interface ChatRecord {
  /** False for `mu mcp`, whose primary is the user's own agent. */
  hasPrimary: boolean;
  /** The runs that it has started. */
  children: string[];
  /** Set by Ctrl-C: reports wait for the next user turn. */
  muted: boolean;
  /** What mu has to tell the primary with the next user turn. */
  pending: string[];
  /** With `review.auto`, the turn that is yet to be reviewed. */
  turn?: Turn;
  /** For the user: the last time that such a review could not start. */
  unreviewed?: { at: number; text: string };
}

export interface RunWithAgents {
  run: RunRecord;
  agents: AgentRecord[];
}

/** A chat with its own sub-agents, and the runs that it has started. */
export function readFamily(chat: RunRecord): RunWithAgents[] {
  const runs = [chat, ...(chat.chat?.children ?? []).flatMap((id) => readRun(id) ?? [])];
  return runs.map((run) => ({ run, agents: agentsOf(run.id) }));
}

/** Results that the primary has been given. With `text`, they went to its inbox; without, a tool returned them. */
export interface Telling {
  id: string;
  at: number;
  results: string[];
  text?: string;
}

export const readTellings = (run: string): Telling[] => readLines(runPaths(run).told);
export const addTelling = (run: string, telling: Telling): void => void appendLines(runPaths(run).told, [telling]);
