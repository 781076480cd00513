import type { AgentRecord, Lack } from '../store/agent.ts';
import { oneLine, shellQuote, visible } from './plain.ts';

const headings: Record<Lack['kind'], string> = {
  denied: 'Denied:',
  refused: 'Its sandbox refused:',
  discarded: 'Its sandbox threw away what it wrote to:',
  missed: 'In its sandbox, it may have missed:',
};

export const allowing = (patterns: string[]): string[] => patterns.flatMap((pattern) => ['--allow', pattern]);

export const optionsText = (options: string[]): string => visible(options.map(shellQuote).join(' '));

/** Each kind under its heading, and each lack with the options to paste. */
export function lackLines(
  { lacks, denied }: Pick<AgentRecord, 'lacks' | 'denied'>,
  emphasise = (heading: string): string => heading,
): string[] {
  // Older records have denials without lacks.
  const all = lacks.length > 0 ? lacks : denied.map((what): Lack => ({ kind: 'denied', what, options: [] }));
  return Object.entries(headings).flatMap(([kind, heading]) => {
    const lines = all
      .filter((lack) => lack.kind === kind)
      .map(({ what, options }) => `  ${oneLine(what)}${options.length > 0 ? `  →  ${optionsText(options)}` : ''}`);
    return lines.length > 0 ? [emphasise(heading), ...lines] : [];
  });
}
