import { backendNames } from '../../backends/resolve.ts';
import { loadRoles } from '../../config/roles/load.ts';
import { readReport } from '../../store/agents.ts';
import { home } from '../../store/paths.ts';
import type { RunRecord } from '../../store/run.ts';
import type { LiveRun } from '../../supervisor/live-run.ts';
import { envelope } from '../../util/envelope.ts';
import { MuError } from '../../util/errors.ts';
import { paragraphs } from '../../util/plain.ts';
import { focusOf, projectCheck, roleNamed, specFor, withOptions, withoutEdits } from '../agent-spec.ts';
import { composeBrief } from '../brief.ts';
import { type PlanContext, snapshotFor } from '../plan-context.ts';
import type { Planned, Workflow } from '../workflow.ts';
import { readAnswer } from './answer.ts';
import { correction, planningTask } from './prompts.ts';
import { step } from './step.ts';
import { ownSchema, type PlanningPlan, type PlanningRecord, planSchema, readTaskFile } from './stored.ts';

interface PlanningWork {
  kind: 'plan';
  goal: string;
}

async function planPlanning(
  context: PlanContext,
  { goal }: PlanningWork,
): Promise<Planned<PlanningPlan, PlanningRecord>> {
  const { options, config, background } = context;
  if ((options.models?.length ?? 0) > 1) throw new MuError('usage', 'A plan has one planner; give --model once.');
  const stated = { ...withOptions(context, {}), check: undefined };
  const role = withoutEdits(roleNamed(context, stated.role ?? 'planner'));
  const focus = focusOf(context, goal);
  const spec = specFor(context, stated, { part: '', label: 'planner', focus, role, difficulty: null });
  const plan = {
    planner: { ...spec, resumable: spec.backend.kind === 'acp' },
    brief: composeBrief(spec, background, context.lessonsFor(focus), planningTask(goal, projectCheck(config, spec))),
    roles: loadRoles(home(), config.roles.paths).roles.map(({ name }) => name),
    backends: backendNames(context.backends),
  };
  return { plan, title: goal, phase: 'planning', snapshot: await snapshotFor(context) };
}

/** Tells the planner what is wrong. If that fails its runner goes, and `step` turns to a new one. */
async function correct({ plan, subagents, runners }: LiveRun<PlanningPlan, PlanningRecord>): Promise<void> {
  const planner = subagents.at(-1);
  const runner = planner && runners.get(planner.id);
  if (!runner) throw new Error('The planner has no runner.');
  const { problem } = readAnswer(readReport(planner) ?? '', plan);
  await runner.call('nextTask', correction(problem ?? '')).catch((error: unknown) => {
    void runner.release();
    throw error;
  });
}

function describe({ id, title }: RunRecord): string {
  const { file, problem } = readTaskFile(id);
  return paragraphs(
    envelope('report', { run: id, from: 'planner', goal: title }, file ?? problem ?? ''),
    file && 'Show the user this plan. Once they agree, give its tasks to the delegate tool as they are.',
  );
}

export const plan: Workflow<PlanningWork, PlanningPlan, PlanningRecord> = {
  planSchema,
  ownSchema,
  plan: planPlanning,
  drive: (run) => ({ step, effects: { correct: () => correct(run) }, keepsAgents: 'for itself' }),
  reporting: { hasResult: () => true, describe },
};
