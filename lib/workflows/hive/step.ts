import { type AgentRecord, type AgentSpec, isFinished, isQueued } from '../../store/agent.ts';
import { verifierPart } from '../../store/board.ts';
import { parseAngle } from '../../util/marked-lines.ts';
import { composeBrief } from '../brief.ts';
import { type Action, blocksBackend, type RunState, startEach } from '../step.ts';
import {
  type Angle,
  anglesBrief,
  answerBrief,
  assembledAnswer,
  beeBrief,
  generalAngles,
  verifierBrief,
} from './prompts.ts';
import { type HiveAnswer, type HivePlan, isBee, isVerifier } from './stored.ts';

type State = RunState<HivePlan>;

/** A verifier's own findings may be disputed in turn. */
const maxVerifiers = 6;

export function beeSpec(template: AgentSpec, { name, focus }: Angle): AgentSpec {
  return { ...template, part: `bee:${name}`, label: name, focus, bee: true };
}

function add({ plan }: State, spec: AgentSpec, task: string): Action {
  return { type: 'add', spec, brief: composeBrief(spec, plan.background, plan.lessons, task) };
}

function addHelper(state: State, part: string, label: string, task: string): Action {
  return add(state, { ...state.plan.template, part, label, focus: label, bee: isVerifier({ part }) }, task);
}

function proposedAngles(report: string | null, count: number): Angle[] {
  const proposed = (report ?? '').split('\n').flatMap((line) => parseAngle(line) ?? []);
  const distinct = [...new Map(proposed.map((angle) => [angle.name, angle])).values()];
  const general = generalAngles.filter(({ name }) => !distinct.some((angle) => angle.name === name));
  return [...distinct, ...general].slice(0, count);
}

function addBees(state: State): Action[] {
  const { plan, agents, reportOf } = state;
  let specs = plan.bees;
  if (typeof specs === 'number') {
    const proposer = agents.find(({ part }) => part === 'angles');
    if (!proposer) return [addHelper(state, 'angles', 'angles', anglesBrief(plan.question, specs))];
    // The bees would run on its backend, and fail as it did.
    if (!isFinished(proposer) || blocksBackend(proposer)) return [];
    specs = proposedAngles(reportOf(proposer), specs).map((angle) => beeSpec(plan.template, angle));
  }
  return specs
    .filter((spec) => !agents.some(({ part }) => part === spec.part))
    .map((spec) => {
      const brief = beeBrief(plan.question, { name: spec.label, focus: spec.focus }, spec.backend.kind === 'exec');
      return add(state, spec, brief);
    });
}

/** Once the bees have finished, none of them will settle a dispute, so the verifier need not wait. */
function addVerifiers(state: State): Action[] {
  const { plan, agents, board, now } = state;
  const beesFinished = agents.filter(isBee).every(isFinished) && !state.judging;
  return board.disputes
    .map((dispute) => ({ ...dispute, part: verifierPart(dispute.notes) }))
    .filter(({ settled, part }) => !settled && !agents.some((agent) => agent.part === part))
    .slice(0, maxVerifiers - agents.filter(isVerifier).length)
    .map(({ notes, part }): Action => {
      const sides = notes.flatMap((id) => board.note(id) ?? []);
      const dueAt = Date.parse(sides[1]?.at ?? '') + plan.verifyAfterMs;
      if (!beesFinished && now < dueAt) return { type: 'wake', at: dueAt };
      return addHelper(state, part, `verify-${notes.join('-')}`, verifierBrief(plan.question, sides));
    });
}

function conclude(state: State): Action {
  const { run, plan, agents, board, reportOf } = state;
  const writer = agents.find(({ part }) => part === 'answer');
  const reports = agents.filter(isBee).flatMap((bee): [AgentRecord, string][] => {
    const report = reportOf(bee);
    return report ? [[bee, report]] : [];
  });
  const worthWriting = plan.template.backend.kind === 'acp' && reports.length + board.notes.length > 0;
  if (!writer && !run.ending && worthWriting) {
    return addHelper(state, 'answer', 'answer', answerBrief(plan.question, board, reports));
  }
  const written = writer?.state === 'completed' ? reportOf(writer) : null;
  const result: HiveAnswer = {
    answer: written ?? (agents.some(isBee) ? undefined : agents[0]?.detail) ?? assembledAnswer(board),
    answeredBy: written && writer ? writer.id : null,
  };
  return { type: 'finish', result };
}

function phaseOf(agents: AgentRecord[]): string {
  const working = agents.filter((agent) => !isFinished(agent));
  if (working.some(({ part }) => part === 'angles')) return 'choosing angles';
  if (working.some(({ part }) => part === 'answer')) return 'answering';
  return working.length > 0 && working.every(isVerifier) ? 'verifying' : 'investigating';
}

export function step(state: State): Action[] {
  const { run, agents } = state;
  const answering = agents.some(({ part }) => part === 'answer');
  const additions = run.ending || answering ? [] : [...addBees(state), ...addVerifiers(state)];
  if (additions.some(({ type }) => type === 'add')) return additions;
  if (agents.every(isFinished)) return state.judging ? [] : [conclude(state)];
  const phase = phaseOf(agents);
  if (phase !== run.phase) return [{ type: 'mark', changes: { phase } }];
  // The bees are admitted together, or the first would have nobody to talk to.
  const queued = agents.filter(isQueued);
  const bees = queued.filter(isBee).map(({ id }) => id);
  const together: Action[] = bees.length > 0 ? [{ type: 'start', agents: bees }] : [];
  return [...additions, ...together, ...startEach(queued.filter((agent) => !isBee(agent)))];
}
