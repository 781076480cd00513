import { isQueued } from '../../store/agent.ts';
import { agentsOf } from '../../store/agents.ts';
import type { RunRecord } from '../../store/run.ts';
import { counted } from '../../util/plain.ts';
import type { Workflow } from '../workflow.ts';
import { type DelegationWork, planDelegation } from './plan.ts';
import { retry } from './retry.ts';
import { step } from './step.ts';
import { type DelegationPlan, planSchema } from './stored.ts';

type Requests = { retry(params: Parameters<typeof retry>[1]): void };

function describeHeld({ id, held }: RunRecord): string {
  const tasks = counted(agentsOf(id).filter(isQueued).length, 'task');
  return `${tasks} of run ${id} did not start, since ${held}. Tell the user: \`mu retry ${id}\` starts them.`;
}

export const delegation: Workflow<DelegationWork, DelegationPlan, unknown, Requests> = {
  planSchema,
  plan: planDelegation,
  drive: (run) => ({ step, stepsAfterResume: true, requests: { retry: (params) => retry(run, params) } }),
  reporting: { perAgent: true, hasResult: ({ held }) => held !== null, describe: describeHeld },
};
