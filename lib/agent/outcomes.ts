import type { TurnEnd } from '../backends/session.ts';
import type { AgentRecord, Outcome } from '../store/agent.ts';

export const completed: Outcome = { state: 'completed', reason: null, detail: null };

export function failed(reason: Extract<Outcome, { state: 'failed' }>['reason'], detail: string): Outcome {
  return { state: 'failed', reason, detail };
}

export function outcomeOfTurn(end: TurnEnd): Outcome {
  if (end.end === 'failed') return { ...failed(end.reason, end.detail), ...(end.limit && { limit: end.limit }) };
  return end.end === 'done' ? completed : { state: 'cancelled', reason: 'stopped', detail: null };
}

/** The failure of an editing agent whose turn ended well with nothing to show. `treeBefore` is its patch's before this task. */
export function idleOutcome(
  { from, to, inherited, patch, denied, workNotices }: AgentRecord,
  { treeBefore, sawEdit, isSilent }: { treeBefore: string | null; sawEdit: boolean; isSilent: boolean },
): Outcome | undefined {
  const hasNoWork = from === null ? !sawEdit : patch === null || to === inherited;
  if (hasNoWork && denied.length > 0) return failed('denied', 'It was denied what it asked for, and changed nothing.');
  const changedNothing = treeBefore === null ? hasNoWork && !sawEdit && workNotices.length === 0 : to === treeBefore;
  return isSilent && changedNothing ? failed('exit', 'It stopped without a word, and changed nothing.') : undefined;
}
