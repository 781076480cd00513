import { stem, type Token, wordSet } from '../language/tokens.ts';
import type { Features } from './linear.ts';

export type ClassOf = (token: Token) => string;

/** Names a token's class, or else its shape. What is learnt of one word of a class then holds for the rest. */
export function classifier(classes: Record<string, string[]>): ClassOf {
  const byWord = new Map<string, string>();
  const byRoot = new Map<string, string>();
  for (const [name, lines] of Object.entries(classes)) {
    for (const word of wordSet(lines)) {
      byWord.set(word, `<${name}>`);
      if (!byRoot.has(stem(word))) byRoot.set(stem(word), `<${name}>`);
    }
  }
  // The word as listed comes first, since "staged", "staging" and "stage" have one stem.
  return ({ text, root, shape }) => byWord.get(text) ?? byRoot.get(root) ?? shape;
}

/** Each run of `length` neighbours. */
function runs(items: string[], length: number): string[] {
  return items.slice(length - 1).map((_, start) => items.slice(start, start + length).join(' '));
}

/** What a sentence says and how it is built: its words, their classes and their shapes, alone and in short runs. */
export function wordingOf(sentence: Token[], classOf: ClassOf): string[] {
  const words = sentence.map(({ root }) => root);
  const classes = sentence.map(classOf);
  const shapes = sentence.map(({ shape }) => shape);
  return words.concat(runs(words, 2), classes, runs(classes, 2), runs(shapes, 3));
}

/** A count on a scale of doublings. */
export const magnitude = (count: number): number => Math.round(Math.log2(count + 1));

/** A signal of the rules sums up many wordings, so it counts for more than one of them. */
export function featuresFrom(signals: string[], wording: string[]): Features {
  const features: Features = new Map([['*', 1]]);
  for (const name of wording) features.set(name, 0.5);
  for (const name of signals) features.set(`*${name}`, 1);
  return features;
}
