import { structuredPatch } from 'diff';
import { clip, visible } from '../text/plain.ts';
import type { Paint } from './style.ts';

export function diffLine(line: string, paint: Paint): string {
  const text = visible(line.replace(/\r$/, ''));
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return paint('bold', text);
  if (line.startsWith('@@')) return paint('cyan', text);
  return line.startsWith('+') ? paint('green', text) : line.startsWith('-') ? paint('red', text) : text;
}

const editLinesShown = 24;

/** What one tool call changed in a file. Comparing is quadratic in the size of the change, so a large one is only named. */
export function editLines(
  { path, before, after }: { path: string; before: string | null; after: string },
  paint: Paint,
): string[] {
  const hunks =
    before === null
      ? [
          {
            lines: after
              .trimEnd()
              .split('\n')
              .map((line) => `+${line}`),
          },
        ]
      : structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 300 })?.hunks;
  if (!hunks) return [paint('dim', `${visible(path)} was rewritten`)];
  const lines = hunks.flatMap((hunk, index) => [
    ...(index > 0 ? ['⋮'] : []),
    ...hunk.lines.filter((line) => !line.startsWith('\\')),
  ]);
  const more = lines.length > editLinesShown ? [paint('dim', `… ${lines.length - editLinesShown} more lines`)] : [];
  return [...lines.slice(0, editLinesShown).map((line) => diffLine(clip(line, 400), paint)), ...more];
}
