// Claude Code loads front matter that is not valid YAML, so public role files are full of such text.
import { parseDocument } from 'yaml';
import { misspeltKey, roleKey } from './keys.ts';

const keyLine = /^(\s*)([\w-]+) *:[ \t]*(.*)$/;
/** How the lines of an example conversation begin, where a description runs on. */
const proseLabel = /^([A-Z]|(user|assistant|context|commentary|examples?|https?)$)/;

/** Whether the line starts a new key, rather than carrying on the text of the one above. */
function startsKey(line: string): boolean {
  const [, indent, key] = /^(\s*)([\w-]+(?: tools)?)\s*[:=：]/i.exec(line) ?? [];
  if (!key) return false;
  // A limit on tools must never vanish into a description, however it is indented or mistyped.
  return Boolean(roleKey(key) ?? misspeltKey(key)) || (!indent && !proseLabel.test(key));
}

function quoteEntry(lines: string[]): string[] {
  const [, indent, key, first = ''] = keyLine.exec(lines[0] ?? '') ?? [];
  if (/^["'[{]/.test(first) && !parseDocument(lines.join('\n')).errors.length) return lines;
  const rest = lines.slice(1).filter((line) => !line.startsWith('#'));
  const text = [first.replace(/\s# .*$/, ''), ...rest].map((line) => line.trim()).join('\n');
  // The text is folded as YAML folds it. The blank lines keep later errors on their own line numbers.
  const folded = text.trim().replace(/\n(\n*)/g, (_, blanks: string) => blanks || ' ');
  return [`${indent}${key}: ${JSON.stringify(folded)}`, ...lines.slice(1).fill('')];
}

/** Quotes the description, and the text of keys that mu ignores. The keys that grant rights stay strict. */
export function quoteLooseText(yaml: string): string {
  const lines = yaml.replace(/^(tools: *)\* *$/im, '$1"*"').split('\n');
  const margin = /^( *)[\w-]+ *:/m.exec(yaml)?.[1];
  for (let start = 0; start < lines.length; start++) {
    const [, indent, key, value = ''] = keyLine.exec(lines[start] ?? '') ?? [];
    if (!key || indent !== margin || (roleKey(key) ?? 'description') !== 'description') continue;
    // Below an empty value, only a description is text; another key may hold a map.
    if ((!value && !roleKey(key)) || /^([|>][-+\d]*\s*(#|$)|[#&])/.test(value)) continue;
    let end = start + 1;
    while (end < lines.length && !startsKey(lines[end] ?? '')) end++;
    lines.splice(start, end - start, ...quoteEntry(lines.slice(start, end)));
    start = end - 1;
  }
  return lines.join('\n');
}
