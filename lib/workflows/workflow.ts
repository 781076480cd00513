import type { AgentRecord, AgentSpec, Outcome } from '../store/agent.ts';
import type { Board } from '../store/board.ts';
import type { RunRecord } from '../store/run.ts';

/** A run as its files have it. */
export interface RunState<Plan> {
  run: RunRecord;
  plan: Plan;
  agents: AgentRecord[];
  board: Board;
  /** Whether a post is still before the judge. */
  judging: boolean;
  /** Whether agents can fail over to a route that is not set aside. */
  canFailOver: boolean;
  now: number;
  reportOf(agent: AgentRecord): string | null;
}

export type Action =
  | { type: 'add'; spec: AgentSpec; brief: string }
  /** All of them or, while there is no room, none. `sequel` is added to their briefs. */
  | { type: 'start'; agents: number[]; chain?: number[]; sequel?: string }
  /** A queued agent ends at once; a working one is asked for its report. */
  | { type: 'end'; agent: number; outcome: Outcome }
  | { type: 'mark'; changes: Partial<Pick<RunRecord, 'phase' | 'held' | 'ending' | 'review'>> }
  /** Gives a review's retained supervisor its second task. */
  | { type: 'resume'; agent: number; prompt: string }
  | { type: 'wake'; at: number }
  /** Wakes a chat's primary with what is due. */
  | { type: 'tell' }
  /** Starts the review of a chat's turn, if that changed anything. */
  | { type: 'review' }
  | { type: 'finish'; result?: object };

/**
 * Says what should happen next, from the state alone. It is asked again after every change, so a new supervisor
 * needs nothing but the files to carry on.
 */
export type Workflow<Plan> = (state: RunState<Plan>) => Action[];

export function endAll(agents: AgentRecord[], outcome: Outcome): Action[] {
  return agents.map(({ id }) => ({ type: 'end', agent: id, outcome }));
}

/** Other agents on its backend would fail the same way. */
export const blocksBackend = ({ reason }: AgentRecord): boolean => reason === 'auth' || reason === 'quota';

export const isQueued = ({ state }: AgentRecord): boolean => state === 'queued';
