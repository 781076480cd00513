import { isActive, isFinished } from '../store/agent.ts';
import type { Plan } from '../store/plans.ts';
import { envelope } from '../util/envelope.ts';
import { composeBrief, paragraphs } from './brief.ts';
import { type Action, blocksBackend, endAll, isQueued, type RunState, type Workflow } from './workflow.ts';

export type DelegationPlan = Plan<'delegation'>;

type State = RunState<DelegationPlan>;

function stepChain({ agents, reportOf }: State): Action[] {
  const position = agents.findIndex(({ state }) => state !== 'completed');
  const step = agents[position];
  if (!step || isActive(step) || blocksBackend(step)) return [];
  if (isFinished(step)) {
    const detail = `Step ${position + 1} of its chain did not complete.`;
    return endAll(agents.filter(isQueued), { state: 'cancelled', reason: 'killed', detail });
  }
  const before = agents[position - 1];
  const sequel =
    before &&
    paragraphs(
      'You are the next step of a chain, and start from the files of the step before. This is its own, unverified report:',
      envelope('previous_report', { label: before.label }, reportOf(before) ?? '(none)'),
    );
  return [{ type: 'start', agents: [step.id], chain: agents.slice(0, position).map(({ id }) => id), sequel }];
}

/** An agent that waits for a person leaves its place to the next. */
function stepQueue({ run, agents, plan, canFailOver }: State): Action[] {
  const blocked = new Set((canFailOver ? [] : agents.filter(blocksBackend)).map(({ backend }) => backend));
  const working = agents.filter((agent) => isActive(agent) && agent.state !== 'waiting').length;
  const room = Math.min(plan.jobs - working, run.settings.maxAgents);
  return agents
    .filter((agent) => isQueued(agent) && !blocked.has(agent.backend))
    .slice(0, Math.max(0, room))
    .map(({ id }) => ({ type: 'start', agents: [id] }));
}

export const delegation: Workflow<DelegationPlan> = (state) => {
  const { run, plan } = state;
  const byPart = new Map(state.agents.map((agent) => [agent.part, agent]));
  const missing = plan.tasks.filter(({ spec }) => !byPart.has(spec.part));
  if (missing.length > 0) {
    return missing.map(({ spec, lessons, instructions }) => {
      return { type: 'add', spec, brief: composeBrief(spec, plan.background, lessons, instructions) };
    });
  }
  const agents = plan.tasks.flatMap(({ spec }) => byPart.get(spec.part) ?? []);
  const blocker = agents.some(isQueued) && (plan.chain || !state.canFailOver) ? agents.find(blocksBackend) : undefined;
  const cause = blocker?.reason === 'auth' ? 'is not logged in' : 'is out of quota';
  const held = blocker ? `${blocker.backend} ${cause}` : null;
  if (held !== run.held) return [{ type: 'mark', changes: { held } }];
  const actions = (plan.chain ? stepChain : stepQueue)({ ...state, agents });
  return actions.length > 0 || agents.some(isActive) || state.judging ? actions : [{ type: 'finish' }];
};
