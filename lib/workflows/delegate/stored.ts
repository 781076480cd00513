import * as z from 'zod/mini';
import { type AgentRecord, specSchema } from '../../store/agent.ts';
import type { RunRecord, RunWithAgents } from '../../store/run.ts';
import { readRun } from '../../store/runs.ts';
import { flag, number, text, texts } from '../../util/stored-fields.ts';
import { handOverSchema } from '../land/stored.ts';
import { backgroundSchema, startOptionsSchema } from '../request.ts';

const storedPlan = z.object({
  tasks: z.array(z.object({ spec: specSchema, instructions: text, lessons: texts })),
  background: backgroundSchema,
  jobs: number,
  /** Under `--best`, the reviewer for a tie. Commands need none. */
  tieBreaker: z.optional(specSchema),
  /** With `--land`, the options of its landing. */
  land: z.optional(startOptionsSchema),
  /** In older plans, this stood for each task needing the one before. */
  chain: z.optional(flag),
});

export const planSchema = z.pipe(
  storedPlan,
  z.transform(({ chain, ...plan }) => {
    for (const [index, { spec }] of plan.tasks.entries()) {
      const before = plan.tasks[index - 1];
      if (chain && before) spec.needs = [before.spec.part];
    }
    return plan;
  }),
);
export type DelegationPlan = z.infer<typeof planSchema>;

const verdictSchema = z.object({ agent: number, winner: flag, why: text });
export type Verdict = z.infer<typeof verdictSchema>;

/** Only a run under `--best` has `verdicts`: none at first, and then one for each candidate. */
export const ownSchema = z.object({
  verdicts: z.optional(z.array(verdictSchema)),
  decidedAt: z.optional(number),
  landing: z.optional(handOverSchema),
});
export type DelegationRecord = z.infer<typeof ownSchema>;

export const verdictsOf = (run: RunRecord | undefined): Verdict[] | undefined =>
  run?.kind === 'delegation' && run.own ? ownSchema.safeParse(run.own).data?.verdicts : undefined;

export const isCandidate = ({ part }: AgentRecord): boolean => /^task:\d+:\d+$/.test(part);

/** Whether the agent has won, and why or why not. Both are null where no winner is picked. */
export function standingOf(agent: AgentRecord): { winner: boolean | null; verdict: string | null } {
  const verdicts = isCandidate(agent) || agent.scratch ? verdictsOf(readRun(agent.run)) : undefined;
  const verdict = verdicts?.find((one) => one.agent === agent.id);
  return { winner: verdicts ? (verdict?.winner ?? false) : null, verdict: verdict?.why ?? null };
}

/** The agents whose patches stand for a whole run: under `--best`, only its winners. */
export function chosenAgents({ run, agents, whole }: RunWithAgents & { whole: boolean }): AgentRecord[] {
  const verdicts = whole && verdictsOf(run);
  return verdicts ? agents.filter(({ id }) => verdicts.some(({ agent, winner }) => winner && agent === id)) : agents;
}

/** Whether each task of a run under `--best` has a winner. */
export function hasAllWinners({ run, agents }: RunWithAgents): boolean {
  const tasks = agents.filter((agent) => isCandidate(agent) && agent.part.endsWith(':0'));
  return chosenAgents({ run, agents, whole: true }).length === tasks.length;
}
