import { loadConfig } from '../../config/config.ts';
import { type AgentRecord, isFinished } from '../../store/agent.ts';
import { home } from '../../store/paths.ts';
import type { LiveRun } from '../../supervisor/live-run.ts';
import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { secretsFor } from '../plan-context.ts';
import type { RunState } from '../step.ts';
import { TaskGraph } from './graph.ts';
import type { DelegationPlan } from './stored.ts';

/** The agents whose tasks get new ones. A task that a person cancelled by itself stays cancelled. */
export function agentsToRetry({
  run,
  plan,
  agents,
}: Pick<RunState<DelegationPlan>, 'run' | 'plan' | 'agents'>): AgentRecord[] {
  const graph = new TaskGraph(plan, agents);
  const isAgain = (agent: AgentRecord): boolean => {
    if (agent.state !== 'cancelled') return agent.state === 'failed';
    // A need that has completed since was resumed after it had failed.
    const fellWith = (need: AgentRecord): boolean =>
      need.stretches.some(([, end]) => end <= Number(agent.finishedAt) && end < Number(need.finishedAt)) ||
      (isFinished(need) && need.state !== 'completed' && Number(need.finishedAt) <= Number(agent.finishedAt));
    return (
      (agent.runner === null && graph.ancestorsOf(agent).some(fellWith)) || (run.ending !== null && !agent.dropped)
    );
  };
  return agents.filter(isAgain);
}

/** Starts the failed and held tasks again, in the caller's present environment. */
export function retry(run: LiveRun<DelegationPlan>, { env, attended }: { env: Environment; attended: boolean }): void {
  const { id, held, retried, project, settings } = run.record;
  const again = agentsToRetry({ run: run.record, plan: run.plan, agents: run.subagents });
  if (again.length === 0 && held === null) throw new MuError('failure', `${id} has no failed or held task.`);
  run.secrets = secretsFor(loadConfig(home(), project), env);
  const superseded = [...retried, ...again.map((agent) => agent.id)];
  run.mark({ finishedAt: null, ending: null, retried: superseded, settings: { ...settings, attended } });
  run.advance();
}
