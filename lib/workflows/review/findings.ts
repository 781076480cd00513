// The lines in which reviewers answer. Markdown decoration and letter case do not matter.

import { undecorate } from '../../util/marked-lines.ts';
import { clip, plain } from '../../util/plain.ts';
import type { Finding } from './stored.ts';

export type { Finding };

const longestLine = 2000;
const longestEvidence = 4000;

const gap = String.raw`[\s*\x60:—–-]`;
const place = String.raw`(?<path>[^\s|:*\x60][^:*\x60]{0,400}?)[*\x60]*(?::L?|#L)(?<line>\d{1,9})(?::\d+|(?: ?[-–] ?|,)L?\d+)*`;
const priority = String.raw`[[(_]*P(?<level>[0-3])(?![a-z\d])[\])_]*(?:\*+|\x60(?=[\s:]))?`;
const claim = String.raw`[\s:—–-]*(?<claim>\S.*)`;
const forms = [`${place}${gap}+${priority}${claim}`, `${priority}${gap}+${place}[*\\x60]*${claim}`].map(
  (form) => new RegExp(`^(?:finding \\d+[.:)]${gap}*)?[*\\x60]*${form}$`, 'i'),
);

/** `__init__.py` starts like emphasis, so underscores count as that only around a whole place or line. */
function bare(line: string): string {
  const unlinked = plain(line.slice(0, longestLine)).replace(/\[([^[\]]{1,400}:\d[^[\]]{0,20})\]\([^()]*\)/, '$1');
  const shielded = unlinked.replace(/^([^\p{L}_]*)(_{1,2}[^\s:]*[^\s:_]:\d+(?![\d_]))(?!.*_\s*$)/u, '$1./$2');
  return undecorate(shielded).trim();
}

function parseFinding(line: string): Finding | undefined {
  const text = bare(line);
  const found = forms.map((form) => form.exec(text)?.groups).find(Boolean);
  if (!found) return undefined;
  const { level, claim = '' } = found;
  // A path may have spaces, but after prose it is the last word.
  const path = (found.path ?? '').replace(/^.*[.,;!?] (?:.* )?/, '');
  return { path, line: Number(found.line), priority: `P${level}` as Finding['priority'], claim, evidence: '' };
}

const saysNoFindings = (line: string): boolean =>
  /^(?:(?:result|verdict):[\s*_`]*)?no[ _]findings[*_`]*\s*(?:$|[.!;:(—–-])/i.test(bare(line));

/** Undefined for an answer that has neither a finding nor NO FINDINGS. */
export function parseFindings(answer: string): Finding[] | undefined {
  const lines = answer.split('\n');
  const findings: Finding[] = [];
  for (const line of lines) {
    const [finding, last] = [parseFinding(line), findings.at(-1)];
    if (finding) findings.push(finding);
    else if (last && !/^\s*```/.test(line) && !saysNoFindings(line)) last.evidence += `${line.trimEnd()}\n`;
  }
  for (const finding of findings) {
    const text = finding.evidence.slice(0, 2 * longestEvidence).replace(/^\n+/, '');
    const indent = /^[ \t]*/.exec(text)?.[0];
    finding.evidence = clip(text.replace(new RegExp(`^${indent}`, 'gm'), '').trimEnd(), longestEvidence);
  }
  return findings.length > 0 || lines.some(saysNoFindings) ? findings : undefined;
}

/** How a supervisor that has no tools launches a specialist. */
export function parseLaunch(line: string): { name: string; hypothesis: string } | undefined {
  const [, name, hypothesis] = /^launch:? [*`]*([\w-]{1,60})[*`]*:[*_ ]*(\S.*)$/i.exec(bare(line)) ?? [];
  return name && hypothesis ? { name: name.toLowerCase(), hypothesis } : undefined;
}

/** Marks the lines of a brief that would count as an answer if a command printed them. */
export function defuse(brief: string): string {
  const isAnswer = (line: string): unknown => parseFinding(line) || saysNoFindings(line) || parseLaunch(line);
  return brief.replace(/[^\r\n]+/g, (line) => (isAnswer(line) ? `| ${line}` : line));
}

export function formatFinding({ path, line, priority, claim, evidence }: Finding): string {
  return `${path}:${line}: ${priority} ${claim}\n${evidence.replace(/^(?=.)/gm, '  ')}`.trimEnd();
}

export const isSerious = ({ priority }: Finding): boolean => priority === 'P0' || priority === 'P1';
