import { isActive, isFinished, isQueued } from '../../store/agent.ts';
import { envelope } from '../../util/envelope.ts';
import { composeBrief, paragraphs } from '../brief.ts';
import { type Action, blocksBackend, endAll, type RunState, startEach } from '../step.ts';
import type { DelegationPlan } from './stored.ts';

type State = RunState<DelegationPlan>;

function stepChain({ agents, reportOf }: State): Action[] {
  const position = agents.findIndex(({ state }) => state !== 'completed');
  const next = agents[position];
  if (!next || isActive(next) || blocksBackend(next)) return [];
  if (isFinished(next)) {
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
  return [{ type: 'start', agents: [next.id], chain: agents.slice(0, position).map(({ id }) => id), sequel }];
}

/** An agent that waits for a person leaves its place to the next. */
function stepQueue({ run, agents, plan, canFailOver }: State): Action[] {
  const blocked = new Set((canFailOver ? [] : agents.filter(blocksBackend)).map(({ backend }) => backend));
  const working = agents.filter((agent) => isActive(agent) && agent.state !== 'waiting').length;
  const room = Math.min(plan.jobs - working, run.settings.maxAgents);
  const ready = agents.filter((agent) => isQueued(agent) && !blocked.has(agent.backend));
  return startEach(ready.slice(0, Math.max(0, room)));
}

export function step(state: State): Action[] {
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
  if (actions.length > 0 || agents.some(isActive) || state.judging) return actions;
  return [{ type: 'finish', spareLike: state.agents.findLast((agent) => agent.state === 'completed')?.id }];
}
