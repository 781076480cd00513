import { type AgentRecord, type AgentSpec, isFinished } from '../store/agent.ts';
import { parseLaunch } from '../util/findings.ts';
import {
  leadTask,
  type ReviewPlan,
  reviewBrief,
  specialistTask,
  validationTask,
  vettingPrompt,
} from './review-briefs.ts';
import { type Answer, answerOf, distinct, verdictOf } from './review-verdict.ts';
import { type Action, isQueued, type RunState, type Workflow } from './workflow.ts';

type State = RunState<ReviewPlan>;

const playing = ({ agents }: State, { part }: AgentSpec): AgentRecord | undefined =>
  agents.find((agent) => agent.part === part);

function add({ run, plan }: State, spec: AgentSpec, task: string): Action {
  return { type: 'add', spec, brief: reviewBrief(run.id, plan, spec, task) };
}

/** The specialists that a supervisor has asked for in its report, as a command must. */
function addRequested(state: State, lead: AgentRecord): Action[] {
  const requests = (state.reportOf(lead) ?? '').split('\n').flatMap((line) => parseLaunch(line) ?? []);
  return state.plan.specialists.flatMap((spec) => {
    const request = requests.find(({ name }) => spec.part === `reviewer:${name}`);
    return request && !playing(state, spec) ? add(state, spec, specialistTask(request.hypothesis)) : [];
  });
}

function conclude({ run }: State, found: Answer, check?: Answer): Action[] {
  const result = verdictOf(found, check);
  if (run.ending && result.gaps.length === 0 && !check)
    result.gaps.push(`The review was ${run.ending} before its end.`);
  const counts = { findings: result.findings.length, gaps: result.gaps.length };
  return [
    { type: 'mark', changes: { review: { ...run.review, counts } } },
    { type: 'finish', result },
  ];
}

/** What follows once nobody is at work. */
function nextStage(state: State, lead: AgentRecord): Action[] {
  const { run, plan } = state;
  const vetting = run.review?.vetting;
  const validator = playing(state, plan.validator);
  const requested = run.ending || vetting || validator ? [] : addRequested(state, lead);
  if (requested.length > 0) return requested;

  const launched = plan.specialists.flatMap((spec) => playing(state, spec) ?? []);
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
  if (!vetting) return [{ type: 'mark', changes: { review: { vetting: { ...found, after: lead.finishedAt } } } }];
  return [{ type: 'resume', agent: lead.id, prompt: vettingPrompt(found.claims, found.gaps) }];
}

function phaseOf(state: State): string {
  const { run, plan, agents } = state;
  if (playing(state, plan.validator)) return 'validating';
  if (run.review?.vetting) return 'vetting';
  if (plan.specialists.length === 0) return 'investigating';
  return agents.length > 1 ? 'specialist review' : 'studying';
}

export const review: Workflow<ReviewPlan> = (state) => {
  const { run, plan, agents } = state;
  const lead = playing(state, plan.lead);
  if (!lead) return run.ending ? conclude(state, { claims: [], gaps: [] }) : [add(state, plan.lead, leadTask(plan))];
  const phase = phaseOf(state);
  if (phase !== run.phase) return [{ type: 'mark', changes: { phase } }];
  if (agents.every(isFinished)) return nextStage(state, lead);
  return agents.filter(isQueued).map(({ id }) => ({ type: 'start', agents: [id] }));
};
