import { loadConfig } from '../../config/config.ts';
import { type AgentRecord, isFinished, isQueued } from '../../store/agent.ts';
import { home } from '../../store/paths.ts';
import type { LiveRun } from '../../supervisor/live-run.ts';
import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { secretsFor } from '../plan-context.ts';
import type { RunState } from '../step.ts';
import type { DelegationPlan } from './stored.ts';

/** The agents whose tasks get new ones. A task that a person cancelled by itself stays cancelled. */
export function agentsToRetry({
  run,
  plan,
  agents,
}: Pick<RunState<DelegationPlan>, 'run' | 'plan' | 'agents'>): AgentRecord[] {
  const broken = agents.filter((agent) => plan.chain && isFinished(agent) && agent.state !== 'completed');
  const fellWithChain = ({ id, runner, finishedAt }: AgentRecord): boolean =>
    runner === null && broken.some((step) => step.id < id && Number(step.finishedAt) <= Number(finishedAt));
  return agents.filter((agent) => {
    if (agent.state === 'cancelled') return fellWithChain(agent) || (run.ending !== null && !agent.dropped);
    // A chain's patches are taken in the order of their ids, so its held steps need new ones too.
    return agent.state === 'failed' || (isQueued(agent) && plan.chain && run.held !== null);
  });
}

/** Starts the failed and held tasks again, in the caller's present environment. */
export function retry(run: LiveRun<DelegationPlan>, { env, attended }: { env: Environment; attended: boolean }): void {
  const { id, held, retried, project, settings } = run.record;
  const again = agentsToRetry({ run: run.record, plan: run.plan, agents: run.subagents });
  if (again.length === 0 && held === null) throw new MuError('failure', `${id} has no failed or held task.`);
  run.secrets = secretsFor(loadConfig(home(), project), env);
  for (const agent of again.filter(isQueued))
    run.end(agent, { state: 'cancelled', reason: 'killed', detail: 'Its chain was started again.' });
  const superseded = [...retried, ...again.map((agent) => agent.id)];
  run.mark({ finishedAt: null, ending: null, retried: superseded, settings: { ...settings, attended } });
  run.advance();
}
