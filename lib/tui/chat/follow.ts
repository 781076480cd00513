// A chat's run and the runs that it starts, as the chat and `mu -p` follow them.
import { followRuns, withChildren } from '../../api/follow.ts';
import { type AgentView, viewAgent } from '../../api/results.ts';
import { type AgentRecord, isActive, primaryId } from '../../store/agent.ts';
import type { RunRecord, RunWithAgents } from '../../store/run.ts';
import { mustReadRun } from '../../store/runs.ts';
import { type ReviewVerdict, readReview } from '../../workflows/review/stored.ts';
import { openPanes } from '../tmux/panes.ts';

/** A sub-agent's start or finish, or the end of a review or a landing. */
export type Milestone = { at: number } & (
  | { agent: AgentView; kind: RunRecord['kind'] }
  | { review: ReviewVerdict }
  | { landing: RunRecord }
);

interface ChatFollowing {
  /** Milestones before this time are left out. */
  since: number;
  panes: boolean;
  signal: AbortSignal;
  onChange(runs: RunWithAgents[], milestones: Milestone[]): void;
}

/** A quick agent may be seen only once it has finished, and its start is reported all the same. */
function startAndFinish({ activeSince, stretches, finishedAt }: AgentRecord): { start?: number; finish?: number } {
  return { start: activeSince ?? stretches.at(-1)?.[0], finish: finishedAt ?? undefined };
}

export function followChat(run: string, { since, panes, signal, onChange }: ChatFollowing): Promise<void> {
  const reported = new Set<string>();
  const isNew = (what: string, at: number): boolean =>
    at >= since && !reported.has(`${what} ${at}`) && Boolean(reported.add(`${what} ${at}`));
  const milestonesOf = (agent: AgentRecord, { kind }: RunRecord): Milestone[] =>
    Object.entries(startAndFinish(agent)).flatMap(([moment, at]) => {
      if (at === undefined || !isNew(`${agent.id} ${moment}`, at)) return [];
      if (moment === 'finish') return { at, kind, agent: viewAgent(agent) };
      if (panes && isActive(agent)) void openPanes(agent.run);
      return { at, kind, agent: { ...viewAgent(agent), state: 'running', reason: null } };
    });
  const verdictOf = ({ run }: RunWithAgents): Milestone[] => {
    const { id, kind, finishedAt: at, ending } = run;
    if (kind === 'landing') return at && isNew(id, at) ? [{ at, landing: run }] : [];
    return kind === 'review' && at && !ending && isNew(id, at) ? [{ at, review: readReview(id) }] : [];
  };
  return followRuns({
    ...withChildren(mustReadRun(run)),
    // The sub-agents' activity is not shown, so only their changes of state need to wake this process.
    inDetail: ({ id }) => id === primaryId,
    signal,
    onChange(runs) {
      const milestones = runs.flatMap((one) => [
        ...one.agents.flatMap((agent) => milestonesOf(agent, one.run)),
        ...verdictOf(one),
      ]);
      milestones.sort((a, b) => a.at - b.at);
      onChange(runs, milestones);
    },
  });
}
