import { stem } from './tokens.ts';

export interface Match {
  index: number;
  /** The query's terms that the text has. */
  terms: string[];
  /** Their summed rarity: 1 for a term that only this text has, less the more texts have it. */
  weight: number;
}

/** The texts that share a term with the query, best first. The texts change with each call, so none is indexed. */
export function search(query: Set<string>, texts: string[]): Match[] {
  if (query.size === 0) return [];
  const prefixes = new Set([...query].map((term) => term.slice(0, 3)));
  const candidates = new RegExp(`(?<![a-z])(?:${[...prefixes].join('|')})[a-z0-9\\u00c0-\\u1fff\\u3040-\\ud7ff]*`, 'g');
  const stems = new Map<string, string>();
  const frequency = new Map<string, number>();
  const matches = texts.map((text, index) => {
    const terms: string[] = [];
    const spaced = text.replace(/([a-z])([A-Z])/g, '$1 $2');
    for (const word of spaced.toLowerCase().match(candidates) ?? []) {
      const term = stems.get(word) ?? stem(word);
      stems.set(word, term);
      if (!query.has(term) || terms.includes(term)) continue;
      terms.push(term);
      frequency.set(term, (frequency.get(term) ?? 0) + 1);
    }
    return { index, terms, weight: 0 };
  });
  for (const match of matches) {
    for (const term of match.terms) match.weight += (frequency.get(term) ?? 1) ** -0.25;
  }
  return matches.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
}
