import { search } from '../language/search.ts';
import {
  common,
  headAndTail,
  mentions,
  specificTerms,
  type Token,
  termsOf,
  termsOfName,
  tokenize,
} from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import type { Input } from './opinion.ts';

export interface Choice {
  role: string;
  confidence: number;
  why: string;
}

/** What a task needs of a role's tools. */
export type Needs = 'editing' | 'reading' | 'either';

type OwnRole = NonNullable<Input<'swarm.routing'>['roles']>[number];

const mostQueryTerms = 40;
const longestDescription = 400;
const shortlist = 5;

/** A user's role wins if it has the tools for the task, and its name and description share enough with it. */
export function ownRole(task: Token[], roles: OwnRole[], needs: Needs): Choice | undefined {
  const able = roles.filter(({ readOnly }) => needs !== 'editing' || !readOnly);
  if (able.length === 0) return undefined;
  const query = new Set([...specificTerms(task)].slice(0, mostQueryTerms));
  const texts = able.map(({ name, description }) => `${name} ${headAndTail(description, longestDescription)}`);
  const margins = search(query, texts)
    .slice(0, shortlist)
    .map(({ index, terms, weight }) => {
      const { name, readOnly } = able[index] as OwnRole;
      const described = termsOf(tokenize(texts[index] ?? ''));
      const rest = new Set([...termsOf(task)].filter((term) => !terms.includes(term)));
      const topical = Math.min(sharedTopic(rest, described).strength, 1) / 2;
      const sameVerb = common(rest, described).length > 0 ? 0.3 : 0;
      const named = termsOfName(name).some((term) => mentions(query, term)) ? 0.6 : 0;
      // A task that only reads goes to a role that edits only on a very close match.
      const threshold = needs === 'reading' && !readOnly ? 4.5 : 1.5;
      return { name, terms, margin: weight + topical + sameVerb + named - threshold };
    });
  const [best] = margins.filter(({ margin }) => margin >= 0).sort((a, b) => b.margin - a.margin);
  return (
    best && { role: best.name, confidence: 0.7, why: `its description shares ${best.terms.slice(0, 4).join(', ')}` }
  );
}
