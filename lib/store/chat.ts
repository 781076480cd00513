import * as z from 'zod/mini';
import { appendLines, readLines } from '../util/json-lines.ts';
import { number, text, texts } from '../util/stored-fields.ts';
import type { AgentRecord } from './agent.ts';
import { agentsOf } from './agents.ts';
import { type AgentRef, runPaths } from './paths.ts';
import type { RunRecord } from './run.ts';
import { readRun } from './runs.ts';

/** A chat's primary agent is stored like the others, under an id that none of them has. */
export const primaryId = 0;
export const primaryOf = (run: string): AgentRef => ({ run, id: primaryId });

export type { ChatRecord, Turn } from './run.ts';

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
const tellingSchema = z.lazy(() => z.object({ id: text, at: number, results: texts, text: z.optional(text) }));
export type Telling = z.infer<typeof tellingSchema>;

export const readTellings = (run: string): Telling[] => readLines(runPaths(run).told, tellingSchema);
export const addTelling = (run: string, telling: Telling): void => void appendLines(runPaths(run).told, [telling]);
