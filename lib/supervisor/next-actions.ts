import { type AgentRecord, isBehindLimit, isFinished, isQueued, primaryId } from '../store/agent.ts';
import { type Action, type Driver, endAll, type RunState } from '../workflows/step.ts';

/** Timers stand still while a Linux machine sleeps, so a long wait looks at the clock now and then. */
const longestTimerMs = 60_000;

/** An agent behind a limit does not start, and keeps its run from finishing. */
function behindLimits(actions: Action<unknown>[], { agents, now }: RunState<unknown>): Action<unknown>[] {
  const waiting = agents.filter((agent) => isBehindLimit(agent, now));
  if (waiting.length === 0) return actions;
  const rest = actions.flatMap((action): Action<unknown>[] => {
    if (action.type !== 'start') return action.type === 'finish' ? [] : [action];
    const ready = action.agents.filter((id) => !waiting.some((agent) => agent.id === id));
    return ready.length > 0 ? [{ ...action, agents: ready }] : [];
  });
  const at = Math.min(now + longestTimerMs, ...waiting.map(({ resumesAt }) => resumesAt ?? now));
  return [...rest, { type: 'wake', at }];
}

/** The workflow's step, under the rules that hold for every kind of run. `all` has the primary and retried agents too. */
export function nextActions(driver: Driver, state: RunState<unknown>, all: AgentRecord[]): Action<unknown>[] {
  const { run, agents } = state;
  if (run.damage) {
    // Agents that have begun work on, and nothing more starts. A primary would never finish by itself.
    const unfinished = all.filter((agent) => !isFinished(agent));
    if (unfinished.length === 0) return [{ type: 'finish' }];
    const ending = unfinished.filter((agent) => isQueued(agent) || agent.id === primaryId);
    return endAll(ending, { state: 'failed', reason: 'crashed', detail: run.damage });
  }
  const queued = agents.filter(isQueued);
  if (run.ending && queued.length > 0) return endAll(queued, { state: 'cancelled', reason: run.ending, detail: null });
  const actions = behindLimits(driver.step(state), state);
  const { maxCostUsd } = run.settings;
  if (maxCostUsd === null || all.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0) < maxCostUsd) return actions;
  const outcome = { state: 'failed', reason: 'budget', detail: `The run has spent its $${maxCostUsd}.` } as const;
  const unfinished = agents.filter((agent) => !isFinished(agent));
  return [...endAll(unfinished, outcome), ...actions.filter(({ type }) => type !== 'start')];
}
