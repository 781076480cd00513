import { isQueued } from '../../store/agent.ts';
import { agentsOf } from '../../store/agents.ts';
import type { RunRecord } from '../../store/run.ts';
import { counted } from '../../util/plain.ts';
import type { Workflow } from '../workflow.ts';
import { type DelegationWork, planDelegation } from './plan.ts';
import { type RetryRequest, retry } from './retry.ts';
import { step } from './step.ts';
import { type DelegationPlan, planSchema } from './stored.ts';

type Requests = { retry(params: RetryRequest): Promise<void> };

function describeHeld({ id, held }: RunRecord): string {
  const agents = agentsOf(id);
  const tasks = counted(agents.filter(isQueued).length, 'task');
  if (agents.some(({ needsAnswer }) => needsAnswer))
    return `${tasks} of run ${id} did not start, since ${held}. Resume it with one.`;
  return `${tasks} of run ${id} did not start, since ${held}. Tell the user: \`mu retry ${id}\` starts them.`;
}

export const delegation: Workflow<DelegationWork, DelegationPlan, unknown, Requests> = {
  planSchema,
  plan: planDelegation,
  drive: (run) => ({ step, stepsAfterResume: true, requests: { retry: (params) => retry(run, params) } }),
  reporting: { perAgent: true, hasResult: ({ held }) => held !== null, describe: describeHeld },
};
