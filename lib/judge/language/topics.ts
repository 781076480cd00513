import lexicon from '../../../config/judge/topics.json';
import { stem } from './tokens.ts';

const topicsByTerm = new Map<string, string[]>();
for (const [topic, lines] of Object.entries(lexicon)) {
  for (const term of new Set(lines.join(' ').split(' ').map(stem))) {
    topicsByTerm.set(term, [...(topicsByTerm.get(term) ?? []), topic]);
  }
}

/** How strongly the terms point at each topic. A word of several topics splits its vote. */
export function topicsOf(terms: Iterable<string>): Map<string, number> {
  const votes = new Map<string, number>();
  for (const term of terms) {
    const topics = topicsByTerm.get(term) ?? [];
    for (const topic of topics) votes.set(topic, (votes.get(topic) ?? 0) + 1 / topics.length);
  }
  return votes;
}

/** The share of the terms that belong to any topic. */
export const topicCoverage = (terms: Set<string>): number =>
  [...terms].filter((term) => topicsByTerm.has(term)).length / Math.max(terms.size, 1);

/** The topic that both sets of terms point at most, with the weaker of their two votes. */
export function sharedTopic(a: Iterable<string>, b: Iterable<string>): { name: string; strength: number } {
  const others = topicsOf(b);
  let best = { name: '', strength: 0 };
  for (const [name, votes] of topicsOf(a)) {
    const strength = Math.min(votes, others.get(name) ?? 0);
    if (strength > best.strength) best = { name, strength };
  }
  return best;
}
