import { isFinished } from '../store/agent.ts';
import type { RunKind } from '../store/run.ts';
import { chat } from './chat.ts';
import { delegation } from './delegation.ts';
import { hive } from './hive.ts';
import { review } from './review.ts';
import { type Action, endAll, isQueued, type RunState, type Workflow } from './workflow.ts';

const workflows: Record<RunKind, Workflow<never>> = { delegation, hive, review, chat };

/** The run's own workflow, and the rules that hold for every kind. */
export function nextActions(state: RunState<unknown>, costUsd: number): Action[] {
  const { run, agents } = state;
  const { maxCostUsd } = run.settings;
  const queued = agents.filter(isQueued);
  if (run.ending && queued.length > 0) return endAll(queued, { state: 'cancelled', reason: run.ending, detail: null });
  const own = workflows[run.kind](state as RunState<never>);
  if (maxCostUsd === null || costUsd < maxCostUsd) return own;
  const outcome = { state: 'failed', reason: 'budget', detail: `The run has spent its $${maxCostUsd}.` } as const;
  const unfinished = agents.filter((agent) => !isFinished(agent));
  return [...endAll(unfinished, outcome), ...own.filter(({ type }) => type !== 'start')];
}
