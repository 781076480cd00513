import { loadConfig } from '../../config/config.ts';
import { type AgentRecord, type AgentSpec, isBehindLimit, isFinished, isQueued } from '../../store/agent.ts';
import { readBrief, readSpec } from '../../store/agents.ts';
import { home } from '../../store/paths.ts';
import type { LiveRun } from '../../supervisor/live-run.ts';
import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { unlessDamaged } from '../../util/files.ts';
import { composeBrief } from '../brief.ts';
import { landAgain } from '../land/after.ts';
import { secretsFor } from '../plan-context.ts';
import { changesFor } from '../resume-options.ts';
import type { RunState } from '../step.ts';
import { TaskGraph } from './graph.ts';
import type { DelegationPlan } from './stored.ts';

/** The agents that a retry takes up. A task that a person cancelled by itself stays cancelled. */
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
      (agent.runner === null && graph.ancestorsOf(agent).some(fellWith)) ||
      ((run.ending !== null || run.interrupted === true) && !agent.dropped)
    );
  };
  return agents.filter(isAgain);
}

/** Without its records, or with its result dropped, an agent has nothing to go on from. */
function canGoOn(agent: AgentRecord): boolean {
  const isWhole = unlessDamaged(() => readSpec(agent) && readBrief(agent));
  return Boolean(isWhole) && !agent.dropped && !(agent.unsaved && agent.from === null);
}

export interface RetryRequest {
  env: Environment;
  attended: boolean;
  model?: string;
}

/** Has the failed, held and interrupted tasks go on, in the caller's present environment. */
export async function retry(opened: LiveRun<DelegationPlan>, { env, attended, model }: RetryRequest): Promise<void> {
  const { record, plan, host } = opened;
  const { id, held, project, delivery } = record;
  const again = agentsToRetry({ run: record, plan, agents: opened.subagents });
  const awaitsEnvironment = record.finishedAt === null && !opened.secrets;
  const leavesLimit = model !== undefined && opened.subagents.some((agent) => isBehindLimit(agent, Date.now()));
  if (again.length === 0 && held === null && !awaitsEnvironment && !leavesLimit && !delivery)
    throw new MuError('failure', `${id} has no failed or held task.`);
  const config = loadConfig(home(), project);
  const backends = { home: home(), env, configured: config.backends };
  const commands = plan.tasks.filter(({ spec }) => spec.backend.kind === 'exec').length;
  // Among other tasks, a command stays what it is.
  const changesIn = (spec: AgentSpec): Partial<AgentSpec> | undefined =>
    spec.backend.kind === 'exec' && commands < plan.tasks.length
      ? undefined
      : changesFor(record, spec, { attended, model }, backends);
  const changes = new Map(plan.tasks.map(({ spec }) => [spec.part, changesIn(spec)]));
  await Promise.all(again.filter(canGoOn).map((agent) => host.letGo(opened, agent.id)));

  // With its last runner gone, the supervisor may have let the run go.
  const run = host.open(id);
  const stillDue = run.subagents.filter((agent) => isFinished(agent) && again.some(({ id }) => id === agent.id));
  const replaced = stillDue.filter((agent) => !canGoOn(agent));
  const retried = [...run.record.retried, ...replaced.map((agent) => agent.id)];
  run.secrets = secretsFor(config, env);
  run.mark({ finishedAt: null, retried, settings: { ...run.record.settings, attended } });
  for (const agent of run.subagents) {
    const spec = changes.get(agent.part);
    if (stillDue.includes(agent) || (spec && isQueued(agent))) host.requeue(run, agent.id, { spec });
  }
  run.mark({ ending: null, interrupted: false });
  landAgain(run);
  for (const { spec: planned, lessons, instructions } of plan.tasks) {
    if (!replaced.some(({ part }) => part === planned.part)) continue;
    const spec = { ...planned, ...changes.get(planned.part) };
    run.add(spec, composeBrief(spec, plan.background, lessons, instructions));
  }
  run.advance();
}
