import limits from '../../config/limits.json' with { type: 'json' };
import { isPartOfReview, loadRoles } from '../config/roles/load.ts';
import type { TaskInput } from '../config/task-files.ts';
import type { Ruling } from '../judge/decisions.ts';
import { ledgerLine } from '../store/board.ts';
import { home } from '../store/paths.ts';
import { MuError } from '../util/errors.ts';
import { clip, oneLine } from '../util/plain.ts';
import { redact } from '../util/redact.ts';
import { paragraphs } from '../workflows/brief.ts';
import type { DelegationPlan } from '../workflows/delegation.ts';
import { debriefRequest } from '../workflows/envelopes.ts';
import { cast, roleNamed, type Wishes, withOptions } from './cast.ts';
import type { Situation } from './situation.ts';

const focusLength = 4000;
const labelLength = 28;

/** The first words of a task, such as `make-the-parser-tests-pass`. */
export function labelFrom(task: string): string {
  const words =
    oneLine(task)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const joined = words.join('-');
  const wholeWords = joined.slice(0, joined.lastIndexOf('-', labelLength) + 1 || labelLength).replace(/-$/, '');
  return (joined.length <= labelLength ? joined : wholeWords) || 'task';
}

export async function focusOf({ env }: Situation, task: string): Promise<string> {
  return clip(await redact(task.slice(0, 2 * focusLength), env), focusLength);
}

async function route(situation: Situation, focus: string, label: string): Promise<Ruling<'swarm.routing'>['verdict']> {
  const roles = loadRoles(home(), [])
    .roles.filter(({ source, name }) => source === 'user' && !isPartOfReview(name))
    .map(({ name, description, readOnly }) => ({ name, description, readOnly }));
  const question = { decision: 'swarm.routing', input: { task: focus } } as const;
  const [ruling] = await situation.judge.decide([{ ...question, input: { task: focus, roles } }]);
  if (!ruling) throw new MuError('failure', 'The judge gave no ruling.');
  situation.ledger.push({ ...ledgerLine(question, ruling), agent: label });
  return ruling.verdict;
}

async function planTask(
  situation: Situation,
  task: TaskInput,
  wishes: Wishes,
  part: string,
  label: string,
): Promise<DelegationPlan['tasks'][number]> {
  const { instructions } = task;
  const focus = await focusOf(situation, instructions);
  const routed = wishes.exec === undefined ? await route(situation, focus, label) : null;
  const castAs = (role: string) => {
    const own = { part, label, focus, role: roleNamed(situation, role), difficulty: routed?.difficulty ?? null };
    return cast(situation, wishes, own, situation.config.limits.timeout);
  };
  let spec = castAs(wishes.role ?? routed?.role ?? 'worker');
  // A command is a worker unless named otherwise, and so is whoever has a check to pass.
  const mustEdit = spec.backend.kind === 'exec' || (spec.check !== null && spec.role.readOnly);
  if (!wishes.role && mustEdit && spec.role.name !== 'worker') spec = castAs('worker');
  return {
    spec,
    instructions: paragraphs(instructions, situation.options.parent && debriefRequest),
    lessons: situation.lessonsFor(focus),
  };
}

export async function planDelegation(situation: Situation, tasks: TaskInput[]): Promise<DelegationPlan> {
  const { options, config, background } = situation;
  const rivals = (options.models?.length ?? 0) > 1 ? options.models : undefined;
  if (tasks.length > limits.tasksPerRun) {
    throw new MuError('usage', `A run takes at most ${limits.tasksPerRun} tasks; split these ${tasks.length}.`);
  }
  if (rivals && options.chain) throw new MuError('usage', 'A chain runs on one model; give --model once.');
  const planned = tasks.flatMap((task, index) => {
    const numbered = options.label && tasks.length > 1 ? `${options.label}-${index + 1}` : options.label;
    const label = oneLine(task.title ?? numbered ?? labelFrom(task.instructions), 80);
    const wishes = withOptions(situation, task);
    if (!rivals) return planTask(situation, task, wishes, `task:${index}`, label);
    return rivals.map((model, rival) =>
      planTask(situation, task, { ...wishes, model, exec: undefined }, `task:${index}:${rival}`, label),
    );
  });
  const plan = {
    tasks: await Promise.all(planned),
    background,
    chain: options.chain ?? false,
    jobs: options.jobs ?? config.features.swarm.max_parallel,
  };
  const places = new Set(plan.tasks.map(({ spec }) => spec.isolation));
  if (rivals && places.has('shared')) {
    throw new MuError(
      'usage',
      'Models are compared in worktrees, and these agents would work in place; give --model once.',
    );
  }
  if (plan.chain && places.size > 1) {
    // A step in place would not see the files of a step in a worktree, nor the other way round.
    const wantsWorktree = tasks.some((task) => withOptions(situation, task).isolation === 'worktree');
    if (!situation.repository?.operation || wantsWorktree)
      throw new MuError('usage', 'The steps of a chain must have one isolation.');
    const inPlaceBecause = `a ${situation.repository.operation} is in progress`;
    for (const { spec } of plan.tasks) Object.assign(spec, { isolation: 'shared', inPlaceBecause });
  }
  return plan;
}
