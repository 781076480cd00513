import { type AgentRecord, type AgentSpec, isFinished, isQueued } from '../../store/agent.ts';
import { type Action, type RunState, startEach } from '../step.ts';
import { parseLaunch } from './findings.ts';
import { leadTask, reviewBrief, specialistTask, validationTask } from './prompts.ts';
import type { ReviewPlan, ReviewRecord } from './stored.ts';
import { type Answer, answerOf, distinct, verdictOf } from './verdict.ts';

type State = RunState<ReviewPlan, ReviewRecord>;

const agentFor = ({ agents }: State, { part }: AgentSpec): AgentRecord | undefined =>
  agents.find((agent) => agent.part === part);

function add({ run, plan }: State, spec: AgentSpec, task: string): Action {
  return { type: 'add', spec, brief: reviewBrief(run.id, plan, spec, task) };
}

/** The specialists that a supervisor has asked for in its report, as a command must. */
function addRequested(state: State, lead: AgentRecord): Action[] {
  const requests = (state.reportOf(lead) ?? '').split('\n').flatMap((line) => parseLaunch(line) ?? []);
  return state.plan.specialists.flatMap((spec) => {
    const request = requests.find(({ name }) => spec.part === `reviewer:${name}`);
    return request && !agentFor(state, spec) ? add(state, spec, specialistTask(request.hypothesis)) : [];
  });
}

function conclude({ run }: State, found: Answer, check?: Answer): Action<ReviewRecord>[] {
  const result = verdictOf(found, check);
  if (run.ending && result.gaps.length === 0 && !check)
    result.gaps.push(`The review was ${run.ending} before its end.`);
  const counts = { findings: result.findings.length, gaps: result.gaps.length };
  return [
    { type: 'save', changes: { counts } },
    { type: 'finish', result },
  ];
}

/** What follows once nobody is at work. */
function nextStage(state: State, lead: AgentRecord): Action<ReviewRecord>[] {
  const { run, plan } = state;
  const { vetting } = state.own;
  const validator = agentFor(state, plan.validator);
  const requested = run.ending || vetting || validator ? [] : addRequested(state, lead);
  if (requested.length > 0) return requested;

  const launched = plan.specialists.flatMap((spec) => agentFor(state, spec) ?? []);
  const answers = [answerOf(state, lead, launched.length > 0), ...launched.map((agent) => answerOf(state, agent))];
  const found = vetting ?? {
    claims: distinct(answers.flatMap(({ claims }) => claims)),
    gaps: answers.flatMap(({ gaps }) => gaps),
  };
  const checker = validator ?? (vetting && lead.finishedAt !== vetting.after ? lead : undefined);
  if (checker) return conclude(state, found, answerOf(state, checker));
  if (found.claims.length === 0 || run.ending) return conclude(state, found);
  // A supervisor that worked alone is not its own check, and one without a session cannot be asked again.
  if (launched.length === 0 || !lead.retained || lead.state !== 'completed')
    return [add(state, plan.validator, validationTask(found.claims))];
  if (!vetting) return [{ type: 'save', changes: { vetting: { ...found, after: lead.finishedAt } } }];
  return [{ type: 'effect', name: 'vet' }];
}

function phaseOf(state: State): string {
  const { own, plan, agents } = state;
  if (agentFor(state, plan.validator)) return 'validating';
  if (own.vetting) return 'vetting';
  if (plan.specialists.length === 0) return 'investigating';
  return agents.length > 1 ? 'specialist review' : 'studying';
}

export function step(state: State): Action<ReviewRecord>[] {
  const { run, plan, agents } = state;
  const lead = agentFor(state, plan.lead);
  if (!lead) return run.ending ? conclude(state, { claims: [], gaps: [] }) : [add(state, plan.lead, leadTask(plan))];
  const phase = phaseOf(state);
  if (phase !== run.phase) return [{ type: 'mark', changes: { phase } }];
  if (agents.every(isFinished)) return nextStage(state, lead);
  return startEach(agents.filter(isQueued));
}
