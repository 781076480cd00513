import type { State } from '../store/agent.ts';

export type Phase = 'preparing' | 'setup' | 'opening' | 'between' | 'turn' | 'check' | 'saving' | 'retained' | 'ended';

/** The state that users see in each phase, and the phases that may follow. Null keeps the state, or leaves it to the outcome. */
export const phases: Record<Phase, { state: State | null; next: Phase[] }> = {
  preparing: { state: 'starting', next: ['setup', 'opening', 'saving'] },
  setup: { state: 'starting', next: ['preparing', 'saving'] },
  opening: { state: 'starting', next: ['between', 'saving'] },
  between: { state: 'running', next: ['turn', 'check', 'saving'] },
  turn: { state: 'running', next: ['between', 'saving'] },
  check: { state: 'running', next: ['between', 'saving'] },
  saving: { state: null, next: ['retained', 'ended'] },
  retained: { state: null, next: ['between', 'ended'] },
  ended: { state: null, next: [] },
};

export function requireMove(from: Phase, to: Phase): void {
  if (!phases[from].next.includes(to)) throw new Error(`An agent cannot go from the phase "${from}" to "${to}".`);
}
