import data from '../../../config/judge/numbers.json';
import { type Token, wordSet } from '../language/tokens.ts';

const [labels, values, units] = [wordSet(data.labels), wordSet(data.values), wordSet(data.units)];

/** "Shard 3 is slow" and "shard 4 is slow" are one sentence said of two things. */
export function differOnlyInNumbering(a: Token[], b: Token[]): boolean {
  const differences = a.length === b.length ? [...a.keys()].filter((index) => a[index]?.text !== b[index]?.text) : [];
  return differences.length > 0 && differences.every((index) => namesAThing(a, index) && namesAThing(b, index));
}

/** Whether the token is an id or a time stamp, as opposed to a measured value. */
function namesAThing(tokens: Token[], index: number): boolean {
  const [before, text, after] = [tokens[index - 1], tokens[index]?.text ?? '', tokens[index + 1]];
  if (!before || !after || !/\d/.test(text) || values.has(before.text) || units.has(after.text)) return false;
  const isStamp = /\d:\d\d:\d\d/.test(text) || (before.text === '^' && /^\d{4}-\d\d-|^\d{10}/.test(text));
  const isHash = /^[\da-f-]{6,}$/.test(text) && /[a-f]/.test(text);
  if (isStamp || isHash || labels.has(text.split(/[-_=:]/).at(-2) ?? '')) return true;
  // A word after a subject is a verb, as in "we process 3 files".
  if (!/^\d+$/.test(text) || /^(?:i|we|they)$/.test(tokens[index - 2]?.text ?? '')) return false;
  const opensNote = before === tokens.find(({ terms }) => terms.length > 0) && after.kind === 'word';
  return labels.has(before.text) || (opensNote && before.shape === '_');
}
