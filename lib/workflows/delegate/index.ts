import { isQueued } from '../../store/agent.ts';
import { agentsOf } from '../../store/agents.ts';
import type { RunRecord } from '../../store/run.ts';
import { envelope } from '../../util/envelope.ts';
import { counted, paragraphs } from '../../util/plain.ts';
import { thenLanding } from '../land/after.ts';
import type { Workflow } from '../workflow.ts';
import { type DelegationWork, planDelegation } from './plan.ts';
import { type RetryRequest, retry } from './retry.ts';
import { step } from './step.ts';
import { type DelegationPlan, type DelegationRecord, ownSchema, planSchema, verdictsOf } from './stored.ts';
import { addTieBreakers } from './tie.ts';

type Requests = { retry(params: RetryRequest): Promise<void> };

function describeHeld({ id, held }: RunRecord): string {
  const agents = agentsOf(id);
  const tasks = counted(agents.filter(isQueued).length, 'task');
  if (agents.some(({ needsAnswer }) => needsAnswer))
    return `${tasks} of run ${id} did not start, since ${held}. Resume it with one.`;
  return `${tasks} of run ${id} did not start, since ${held}. Tell the user: \`mu retry ${id}\` starts them.`;
}

function describeVerdicts(run: RunRecord): string {
  const verdicts = verdictsOf(run);
  if (!verdicts) return '';
  const lines = verdicts.map(({ agent, winner, why }) => `Agent ${agent} ${winner ? 'wins' : 'loses'}. ${why}`);
  const next = verdicts.some(({ winner }) => winner)
    ? `apply_patch_from with id "${run.id}" applies only what won.`
    : 'There is no winner.';
  return paragraphs(envelope('report', { run: run.id, from: 'best' }, lines.join('\n')), next);
}

export const delegation: Workflow<DelegationWork, DelegationPlan, DelegationRecord, Requests> = {
  planSchema,
  ownSchema,
  plan: planDelegation,
  drive: (run) =>
    thenLanding(run, run.plan.land, {
      step,
      effects: { addTieBreakers: () => addTieBreakers(run) },
      stepsAfterResume: true,
      requests: { retry: (params) => retry(run, params) },
    }),
  reporting: {
    perAgent: true,
    hasResult: (run) => run.held !== null || verdictsOf(run) !== undefined,
    describe: (run) => paragraphs(describeVerdicts(run), run.held && describeHeld(run)),
  },
};
