import { type AgentRecord, isActive, isFinished } from '../store/agent.ts';
import type { RunWithAgents } from '../store/chat.ts';
import type { Plan } from '../store/plans.ts';
import type { RunRecord } from '../store/run.ts';
import { type Action, isQueued, type RunState, type Workflow } from './workflow.ts';

export type ChatPlan = Plan<'chat'>;

export interface ChatState extends RunState<ChatPlan> {
  primary: AgentRecord | undefined;
  /** Whether its inbox holds a message that it has not taken. */
  primaryHasMail: boolean;
  family: RunWithAgents[];
  /** The keys of the results that the primary has had, or is being given. */
  told: ReadonlySet<string>;
  telling: boolean;
  /** Since when no terminal or client has been connected. */
  abandonedAt: number | null;
}

/** One thing to report: a sub-agent's stretch of work or, without `agent`, a whole run. */
export interface Result {
  key: string;
  at: number;
  run: RunRecord;
  agent?: AgentRecord;
}

/** Agents that finish this close together are reported together. */
const gatheringMs = 250;
/** A client needs a moment to find a new supervisor. */
const shortestAbandonMs = 10_000;

const agentResult = (run: RunRecord, agent: AgentRecord): Result => {
  return { key: `${agent.id}@${agent.finishedAt}`, at: agent.finishedAt ?? 0, run, agent };
};

export function resultsOf(family: RunWithAgents[]): Result[] {
  return family.flatMap(({ run, agents }) => {
    const whole = run.finishedAt === null ? [] : [{ key: `${run.id}@${run.finishedAt}`, at: run.finishedAt, run }];
    // A review with nothing to correct wakes nobody.
    if (run.kind === 'review' && !run.review?.counts?.findings) return [];
    if (run.kind !== 'chat' && run.kind !== 'delegation') return whole;
    return [...agents.filter(isFinished).map((agent) => agentResult(run, agent)), ...(run.held ? whole : [])];
  });
}

export function isWorking({ run, agents }: RunWithAgents): boolean {
  return run.kind === 'chat' ? !agents.every(isFinished) : run.finishedAt === null;
}

/** The primary hears of a review only through its findings. */
export const worksForPrimary = (member: RunWithAgents): boolean => member.run.kind !== 'review' && isWorking(member);

/** When the primary is woken: once there are results or, while others work on, after a long wait. */
function wakeTime({ plan, primary, family }: ChatState, due: Result[]): number | undefined {
  const working = family.some(worksForPrimary);
  if (due.length > 0) return working ? Math.min(...due.map(({ at }) => at)) + gatheringMs : 0;
  return working && plan.progressWakeMs ? (primary?.finishedAt ?? 0) + plan.progressWakeMs : undefined;
}

function step(state: ChatState): Action[] {
  const { run, plan, agents, primary, family, told, abandonedAt, now } = state;
  const working = family.some(isWorking);
  if (run.ending) return working || (primary && isActive(primary)) ? [] : [{ type: 'finish' }];
  if (plan.primary && !primary) return [{ type: 'add', spec: plan.primary, brief: plan.opening }];
  const queued = [...(primary ? [primary] : []), ...agents].filter(isQueued);
  const starts = queued.map(({ id }): Action => ({ type: 'start', agents: [id] }));

  const thinking = primary !== undefined && (!isFinished(primary) || (primary.retained && state.primaryHasMail));
  // A client that has yet to find a new supervisor must not take the chat for idle.
  const isLeft = abandonedAt !== null && now >= abandonedAt + shortestAbandonMs;
  const listening = primary?.retained === true && !run.chat?.muted && !isLeft;
  const untold = resultsOf(family).filter(({ key }) => !told.has(key));
  const due = listening ? untold : [];
  const drained = !thinking && !working && untold.length === 0 && primary?.state === 'completed';
  const reviewDue = drained && run.chat?.turn !== undefined && !run.chat.muted;
  const waiting = family.some(worksForPrimary) || due.length > 0;
  const phase = thinking ? 'thinking' : waiting ? 'waiting' : working || reviewDue ? 'reviewing' : 'idle';
  if (phase !== run.phase) return [...starts, { type: 'mark', changes: { phase } }];
  if (reviewDue) return state.telling ? [] : [{ type: 'review' }];
  if (abandonedAt !== null && phase === 'idle') {
    const at = Math.max(abandonedAt, primary?.finishedAt ?? 0) + Math.max(run.settings.warmMs, shortestAbandonMs);
    return [now < at ? { type: 'wake', at } : { type: 'mark', changes: { ending: 'stopped' } }];
  }
  if (abandonedAt !== null) return isLeft ? starts : [...starts, { type: 'wake', at: abandonedAt + shortestAbandonMs }];
  const at = listening && !thinking && !state.telling ? wakeTime(state, due) : undefined;
  if (at === undefined) return starts;
  return [...starts, now < at ? { type: 'wake', at } : { type: 'tell' }];
}

export const chat: Workflow<ChatPlan> = (state) => step(state as ChatState);
