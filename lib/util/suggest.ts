import { distance } from 'fastest-levenshtein';

const sortLetters = (word: string): string => [...word].sort().join('');

/** Edit distance, whatever the letter case, in which swapped letters are one slip. */
export function slipsBetween(first: string, second: string): number {
  const [a, b] = [first.toLowerCase(), second.toLowerCase()];
  const edits = distance(a, b);
  return edits === 2 && sortLetters(a) === sortLetters(b) ? 1 : edits;
}

/** The candidate that `word` is probably a misspelling or the beginning of. */
export function suggest(word: string, candidates: readonly string[]): string | undefined {
  const [closest] = candidates.toSorted((a, b) => slipsBetween(word, a) - slipsBetween(word, b));
  if (closest !== undefined && slipsBetween(word, closest) <= Math.max(1, word.length / 3)) return closest;
  return word.length < 3 ? undefined : candidates.find((candidate) => candidate.startsWith(word.toLowerCase()));
}
