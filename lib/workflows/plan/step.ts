import { isFinished, isQueued } from '../../store/agent.ts';
import { envelope } from '../../util/envelope.ts';
import { paragraphs } from '../../util/plain.ts';
import { type Action, type RunState, startEach } from '../step.ts';
import { readAnswer } from './answer.ts';
import { correction } from './prompts.ts';
import type { PlanningPlan, PlanningRecord, PlanningResult } from './stored.ts';

const corrections = 2;

const finish = (result: PlanningResult): Action[] => [{ type: 'finish', result }];
const fail = (problem: string): Action[] => finish({ file: null, problem });

export function step(state: RunState<PlanningPlan, PlanningRecord>): Action<PlanningRecord>[] {
  const { run, plan, agents, reportOf } = state;
  const { rejected = [] } = state.own;
  const planner = agents.at(-1);
  const add = (brief: string): Action[] => [
    { type: 'add', spec: { ...plan.planner, part: `planner:${agents.length}` }, brief },
  ];
  if (planner && !isFinished(planner)) return startEach(agents.filter(isQueued));
  if (run.ending) return fail(`The planner was ${run.ending}.`);
  if (!planner) return add(plan.brief);
  if (planner.state !== 'completed') return fail(`The planner did not complete. ${planner.detail ?? ''}`.trim());
  const answer = reportOf(planner) ?? '';
  const { file, problem } = readAnswer(answer, plan);
  if (problem === null) return finish({ file, problem });
  const answeredAt = planner.finishedAt ?? 0;
  if (!rejected.includes(answeredAt)) return [{ type: 'save', changes: { rejected: [...rejected, answeredAt] } }];
  if (rejected.length > corrections)
    return fail(`The planner gave no valid task file in ${rejected.length} tries. ${problem}`);
  if (planner.retained) return [{ type: 'effect', name: 'correct' }];
  // A command has no session, and an agent may have lost its own.
  return add(
    paragraphs(plan.brief, 'You have answered:', envelope('previous_report', {}, answer), correction(problem)),
  );
}
