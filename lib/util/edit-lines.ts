import { structuredPatch } from 'diff';
import { clip } from './plain.ts';

export interface FileEdit {
  path: string;
  before: string | null;
  after: string;
}

const linesShown = 24;

function hunksOf({ before, after }: FileEdit): { lines: string[] }[] | undefined {
  if (before !== null) return structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 300 })?.hunks;
  const lines = after.trimEnd().split('\n');
  return [{ lines: lines.map((line) => `+${line}`) }];
}

/** What one tool call changes in a file. Comparing is quadratic in the size of the change, so a large one is only named. */
export function editLines(edit: FileEdit): string[] {
  const hunks = hunksOf(edit);
  if (!hunks) return [`… ${edit.path} is rewritten`];
  const lines = hunks.flatMap((hunk, index) => [
    ...(index > 0 ? ['⋮'] : []),
    ...hunk.lines.filter((line) => !line.startsWith('\\')),
  ]);
  const more = lines.length > linesShown ? [`… ${lines.length - linesShown} more lines`] : [];
  return [...lines.slice(0, linesShown).map((line) => clip(line, 400)), ...more];
}
