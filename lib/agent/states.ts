import type { State } from '../store/agent.ts';

export type Happening = 'ready' | 'ask' | 'answered' | 'complete' | 'fail' | 'cancel' | 'resume';

/** An agent's life in its runner. What is not listed does not change the state. */
const table: Record<State, Partial<Record<Happening, State>>> = {
  queued: {},
  starting: { ready: 'running', fail: 'failed', cancel: 'cancelled' },
  running: { ask: 'waiting', complete: 'completed', fail: 'failed', cancel: 'cancelled' },
  waiting: { answered: 'running', fail: 'failed', cancel: 'cancelled' },
  completed: { resume: 'running' },
  failed: { resume: 'running' },
  cancelled: { resume: 'running' },
};

export function nextState(state: State, happening: Happening): State {
  return table[state][happening] ?? state;
}
