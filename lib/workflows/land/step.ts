import { isFinished, isQueued } from '../../store/agent.ts';
import { type Action, type RunState, startEach } from '../step.ts';
import { type Move, nextMove } from './queue.ts';
import { outcomeOf } from './result.ts';
import type { LandingPlan, LandingRecord } from './stored.ts';

type State = RunState<LandingPlan, LandingRecord>;

function phaseOf({ own }: State, move: Move): string {
  if (move.type === 'repair') return `repairing patch ${move.id}`;
  if (move.type === 'try') return own.suspects.length > 0 ? 'bisecting' : 'merging and checking';
  return { look: 'merging and checking', checkBase: 'checking your files', deliver: 'applying' }[move.type];
}

export function step(state: State): Action<LandingRecord>[] {
  const { run, own, agents, busy } = state;
  const starts = startEach(agents.filter(isQueued));
  if (busy) return starts;
  if (own.end) return agents.every(isFinished) ? [{ type: 'finish', result: outcomeOf(state, run.id) }] : starts;
  // An apply may have been cut short, or have happened.
  if (run.ending) return [{ type: 'effect', name: 'stop' }];
  const move = nextMove(state);
  const phase = phaseOf(state, move);
  return phase === run.phase ? [{ type: 'effect', name: move.type }] : [{ type: 'mark', changes: { phase } }];
}
