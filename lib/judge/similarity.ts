import { cueFinder } from './language/phrases.ts';
import { search } from './language/search.ts';
import { clip, common, specificTerms, type Token, tokenize } from './language/tokens.ts';

const findNegations = cueFinder({ negation: ['<negation>'] });

/** Whether two notes share 80% of their words, and every number, identifier and negation. */
export function isDuplicate(a: string, b: string): boolean {
  const [first, second] = [tokenize(a), tokenize(b)];
  if (particularsOf(first) !== particularsOf(second)) return false;
  const [firstWords, secondWords] = [wordsOf(first), wordsOf(second)];
  const size = Math.max(firstWords.size, secondWords.size);
  return size === 0 ? a.trim() === b.trim() : common(firstWords, secondWords).length / size >= 0.8;
}

function wordsOf(tokens: Token[]): Set<string> {
  return new Set(tokens.filter(({ kind }) => kind !== 'mark').map(({ text }) => text));
}

/** In order, since "from 10 to 30" is not "from 30 to 10". */
function particularsOf(tokens: Token[]): string {
  const exact = tokens.filter(({ kind }) => kind === 'number' || kind === 'code').map(({ text }) => text);
  return [findNegations(tokens).negation?.length ?? 0, ...exact].join(' ');
}

/** The indexes of at most `limit` texts that share a specific word with the query, best first. */
export function rankRelevant(query: string, texts: string[], limit: number): number[] {
  return search(specificTerms(tokenize(clip(query))), texts)
    .slice(0, limit)
    .map(({ index }) => index);
}
