// The lines that mu reads in what agents say. Markdown decoration and letter case do not matter.

export type MarkedKind = 'finding' | 'dead_end' | 'decision' | 'blocker';

const kinds: Record<string, MarkedKind> = {
  found: 'finding',
  deadend: 'dead_end',
  decision: 'decision',
  blocked: 'blocker',
};

/** Takes off bullets, quotes, headings, numbering and emphasis around a line's start, and around the whole line. */
export function undecorate(line: string): string {
  const bare = line.trim().replace(/^(?:[\s>#•+-]|\*(?=\s)|\d{1,3}[.)](?=\s))*/, '');
  const opening = /^[*_`]{1,4}/.exec(bare)?.[0];
  return opening ? bare.slice(opening.length).replace([...opening].reverse().join(''), '') : bare;
}

export function parseMarked(line: string): { kind: MarkedKind; text: string } | undefined {
  const [, mark = '', text = ''] = /^(found|dead[ _-]?end|decision|blocked) ?:(.*)$/is.exec(undecorate(line)) ?? [];
  const kind = kinds[mark.toLowerCase().replace(/[ _-]/, '')];
  return kind && { kind, text: text.trim() };
}

/** `holds` is null for "neither". */
export function parseHolds(text: string): { holds: number | null; why: string } | undefined {
  const [, which, why = ''] =
    /^holds ?:[\s*_`]*(?:note )?#?(\d+|neither)(?![a-z\d])[\s*_`.,:;—–-]*(.*)$/is.exec(undecorate(text)) ?? [];
  return which ? { holds: /\d/.test(which) ? Number(which) : null, why: why.trim() } : undefined;
}

/** The last `BEST:` line of a report. The reason is what follows it or, failing that, the paragraph before. */
export function parseBest(report: string): { best: number; why: string } | undefined {
  const lines = report.split('\n');
  const matches = lines.map((line) =>
    /^best ?:[\s*_`]*(?:(?:agent|candidate|patch|id) )?#?(\d+)(?![a-z\d])[\s*_`.,:;—–-]*(.*)$/is.exec(undecorate(line)),
  );
  const at = matches.findLastIndex(Boolean);
  const [, id, rest = ''] = matches[at] ?? [];
  const after = [rest, ...lines.slice(at + 1)].join('\n').trim();
  const before = lines.slice(0, at).join('\n').trim().split('\n\n').at(-1) ?? '';
  return id ? { best: Number(id), why: after || before } : undefined;
}

export function parseAngle(line: string): { name: string; focus: string } | undefined {
  const [, name, focus] = /^angle:? ([^:]{1,60}):[*_` ]*(\S.*)$/i.exec(undecorate(line)) ?? [];
  return name && focus ? { name: name.replace(/[*`]/g, '').trim(), focus: focus.trim() } : undefined;
}

/** What a report asks, outside its code blocks. Prose has `Question:` too, so that counts only on the last line. */
export function parseQuestion(report: string): string | undefined {
  const lines = report
    .replace(/^ *```.*?^ *```/gms, '')
    .trim()
    .split('\n')
    .map(undecorate);
  const at = lines.findIndex((line, index) =>
    (index === lines.length - 1 ? /^question ?:/i : /^QUESTION ?:/).test(line),
  );
  if (at === -1) return undefined;
  const [paragraph = ''] = lines
    .slice(at)
    .join('\n')
    .replace(/^question ?:/i, '')
    .trim()
    .split('\n\n');
  return paragraph || undefined;
}
