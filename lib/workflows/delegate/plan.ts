import limits from '../../../config/limits.json' with { type: 'json' };
import { isPartOfReview, loadRoles } from '../../config/roles/load.ts';
import type { TaskInput } from '../../config/task-files.ts';
import { resolveNeeds } from '../../config/task-graph.ts';
import type { Ruling } from '../../judge/decisions.ts';
import { createJudge } from '../../judge/judge.ts';
import type { AgentSpec } from '../../store/agent.ts';
import { type LedgerLine, ledgerLine } from '../../store/board.ts';
import { home } from '../../store/paths.ts';
import { MuError } from '../../util/errors.ts';
import { listed, oneLine } from '../../util/plain.ts';
import { focusOf, labelFrom, roleNamed, specFor, withOptions } from '../agent-spec.ts';
import { debriefRequest, paragraphs } from '../brief.ts';
import { type PlanContext, snapshotFor } from '../plan-context.ts';
import type { Planned } from '../workflow.ts';
import { startFrom } from './from.ts';
import type { DelegationPlan } from './stored.ts';

export interface DelegationWork {
  kind: 'delegation';
  tasks: TaskInput[];
}

type GuessRole = (focus: string, label: string) => Promise<Ruling<'swarm.routing'>['verdict']>;

/** Asks the judge for a task's role and difficulty, and adds each verdict to `ledger`. */
function roleGuesser({ config, env }: PlanContext, ledger: LedgerLine[]): GuessRole {
  const judge = createJudge(config.judge, env);
  return async (focus, label) => {
    const roles = loadRoles(home(), [])
      .roles.filter(({ source, name }) => source === 'user' && !isPartOfReview(name))
      .map(({ name, description, readOnly }) => ({ name, description, readOnly }));
    const question = { decision: 'swarm.routing', input: { task: focus } } as const;
    const [ruling] = await judge.decide([{ ...question, input: { task: focus, roles } }]);
    if (!ruling) throw new MuError('failure', 'The judge gave no ruling.');
    ledger.push({ ...ledgerLine(question, ruling), agent: label });
    return ruling.verdict;
  };
}

async function planTask(
  context: PlanContext,
  guessRole: GuessRole,
  task: TaskInput,
  part: string,
  label: string,
): Promise<DelegationPlan['tasks'][number]> {
  const focus = focusOf(context, task.instructions);
  const guess = task.exec === undefined ? await guessRole(focus, label) : null;
  const specAs = (role: string) =>
    specFor(context, task, {
      part,
      label,
      focus,
      role: roleNamed(context, role),
      difficulty: guess?.difficulty ?? null,
    });
  let spec = specAs(task.role ?? guess?.role ?? 'worker');
  // A command is a worker unless named otherwise, and so is whoever has a check to pass.
  const mustEdit = spec.backend.kind === 'exec' || (spec.check !== null && spec.role.readOnly);
  if (!task.role && mustEdit && spec.role.name !== 'worker') spec = specAs('worker');
  const instructions = paragraphs(task.instructions, context.options.parent && debriefRequest);
  return { spec, instructions, lessons: context.lessonsFor(focus) };
}

/** For each task, the positions of those that it needs. */
function needsOf(tasks: TaskInput[], chain = false): number[][] {
  if (!chain)
    return resolveNeeds(tasks, ([, task], problem) => new MuError('usage', `A need of task ${task + 1} ${problem}.`));
  if (tasks.some(({ needs }) => needs?.length))
    throw new MuError('usage', 'These tasks state their needs, and a chain would give them others; leave it out.');
  return tasks.map((_, index) => (index > 0 ? [index - 1] : []));
}

/** A task in place would not see the files of one in a worktree, nor the other way round. */
function alignIsolation(context: PlanContext, tasks: TaskInput[], specs: AgentSpec[], needs: number[][]): void {
  const edges = needs.flatMap((some, task) => some.map((need) => [task, need] as const));
  const mixed = edges.find(([task, need]) => specs[task]?.isolation !== specs[need]?.isolation);
  if (!mixed) return;
  const linked = new Set(edges.flat());
  const operation = context.repository?.operation;
  if (!operation || tasks.some((task, at) => linked.has(at) && withOptions(context, task).isolation === 'worktree')) {
    const [task, need] = mixed.map((at) => specs[at]?.label);
    throw new MuError('usage', `"${task}" starts from "${need}", so they must have one isolation.`);
  }
  for (const spec of specs.filter((_, at) => linked.has(at)))
    Object.assign(spec, { isolation: 'shared', inPlaceBecause: `a ${operation} is in progress` });
}

export async function planDelegation(
  context: PlanContext,
  { tasks }: DelegationWork,
): Promise<Planned<DelegationPlan>> {
  const { options, config, background } = context;
  const rivals = (options.models?.length ?? 0) > 1 ? options.models : undefined;
  if (tasks.length > limits.tasksPerRun) {
    throw new MuError('usage', `A run takes at most ${limits.tasksPerRun} tasks; split these ${tasks.length}.`);
  }
  const needs = needsOf(tasks, options.chain);
  if (rivals && needs.flat().length > 0)
    throw new MuError('usage', 'A chain or a graph runs on one model; give --model once.');
  const ledger: LedgerLine[] = [];
  const guessRole = roleGuesser(context, ledger);
  const planned = tasks.flatMap((task, index) => {
    const numbered = options.label && tasks.length > 1 ? `${options.label}-${index + 1}` : options.label;
    const label = oneLine(task.title ?? numbered ?? labelFrom(task.instructions), 80);
    const whole = { ...task, ...withOptions(context, task) };
    if (!rivals) return planTask(context, guessRole, whole, `task:${index}`, label);
    return rivals.map((model, rival) =>
      planTask(context, guessRole, { ...whole, model, exec: undefined }, `task:${index}:${rival}`, label),
    );
  });
  const plan = {
    tasks: await Promise.all(planned),
    background,
    jobs: options.jobs ?? config.features.swarm.max_parallel,
  };
  const specs = plan.tasks.map(({ spec }) => spec);
  if (rivals && specs.some(({ isolation }) => isolation === 'shared')) {
    throw new MuError(
      'usage',
      'Models are compared in worktrees, and these agents would work in place; give --model once.',
    );
  }
  for (const [index, spec] of specs.entries()) spec.needs = needs[index]?.map((need) => `task:${need}`) ?? [];
  alignIsolation(context, tasks, specs, needs);
  const labels = [...new Set(specs.map(({ label }) => label))];
  const title = tasks.length > 1 ? `${tasks.length} tasks: ${listed(labels)}` : (tasks[0]?.instructions ?? '');
  const snapshot = (await startFrom(context, plan.tasks)) ?? (await snapshotFor(context));
  return { plan, title, phase: 'delegating', ledger, snapshot };
}
