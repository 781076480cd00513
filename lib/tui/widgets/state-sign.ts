import type { State } from '../../store/agent.ts';
import { stateTones } from './agent-text.ts';
import { type Paint, spinner } from './style.ts';

const signs = { queued: '·', waiting: '?', completed: '✓', failed: '✗', cancelled: '✗' } as const;

export function stateSign(
  { state, needsAnswer }: { state: State; needsAnswer?: string | null },
  now: number,
  paint: Paint,
): string {
  if (needsAnswer) return paint(stateTones.waiting, signs.waiting);
  return paint(stateTones[state], state === 'starting' || state === 'running' ? spinner(now) : signs[state]);
}
