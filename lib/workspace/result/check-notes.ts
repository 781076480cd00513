import type { CheckRecord } from '../../store/agent.ts';
import { listed, oneLine } from '../../util/plain.ts';

/** What a check's exit code does not tell, for people and for a primary agent. */
export function checkNotes(check: Omit<CheckRecord, 'output' | 'tree'>): string[] {
  const { weakened, altered, hidden, failsWithoutPatch } = check;
  const names = (paths: string[]): string => oneLine(listed(paths), 400);
  const notes = [
    weakened.length > 0 && `The check is weakened: it fails with ${names(weakened)} restored.`,
    altered.length > 0 && `The patch edits existing tests in ${names(altered)}.`,
    hidden.length > 0 && `The check ran without the agent's changes to ${names(hidden)}, which no patch delivers.`,
    failsWithoutPatch !== null && `The check ${failsWithoutPatch ? 'also fails' : 'passes'} without the patch.`,
  ];
  return notes.filter((note) => note !== false);
}
