import trained from '../../../config/judge/weights/relation.json';
import type { Relation } from '../decisions.ts';
import { likeliest, predict, type Weights } from '../learning/linear.ts';
import { denies, negatesOpposite, shareRepeated } from './claims.ts';
import { differOnlyInNumbering } from './numbering.ts';
import { type Input, type Opinion, rounded } from './opinion.ts';
import { type Pair, pairFeatures, readPair } from './pair-features.ts';

type ByRelation<T> = Record<Relation, T>;

export const relations: Relation[] = ['none', 'supports', 'contradicts', 'replaces'];

/** How sure the weights must be of a relation between notes that have little in common. */
const sure = { supports: 0.55, contradicts: 0.55, replaces: 0.7 };

/** Rules say which relations are possible at all, and trained weights choose among those. */
export function judgeRelation(input: Input<'hive.relate'>, weights: Weights = trained): Opinion<'hive.relate'> {
  const pair = readPair(input);
  if (differOnlyInNumbering(pair.earlier.tokens, pair.later.tokens))
    return { verdict: { relation: 'none' }, confidence: 0.9, why: 'they say the same of different things' };
  const chances = predict(relations, weights, pairFeatures(pair));
  const reasons = possibleRelations(pair, chances, input.sameAuthor);
  // What the weights give to a relation that has no grounds speaks for none, and not for the next best.
  chances.none += relations.reduce((sum, name) => sum + (reasons[name] ? 0 : chances[name]), 0);
  const possible = relations.filter((name) => reasons[name]);
  const relation = likeliest(possible, chances);
  // Where the rules leave no choice, the weights have decided nothing.
  const confidence = rounded(Math.max(chances[relation], possible.length === 1 ? 0.8 : 0));
  return { verdict: { relation }, confidence, why: reasons[relation] ?? '' };
}

function possibleRelations(pair: Pair, chances: ByRelation<number>, sameAuthor?: boolean): Partial<ByRelation<string>> {
  const { earlier, later, overlap, facts } = pair;
  const { retraction, change, remedy, trouble } = later.cues;
  const { unable, provisional } = earlier.cues;
  // "It cannot run", then "it runs with X unset": the later note shows why the earlier no longer holds.
  if (unable && remedy && !trouble && denies(earlier, later) && overlap >= 0.5)
    return { replaces: 'the later note gets past the obstacle' };
  const conflict = conflictOf(pair);
  const related = facts.sharesWord || facts.sharesTopic || facts.sharesFigure || facts.bothDiagnose;
  const [update] = retraction ?? change ?? [];
  // Between bees a wrong replacement hides a true note, whereas a wrong dispute loses nothing.
  const mayReplace =
    sameAuthor === false
      ? (update || facts.recovered) &&
        shareRepeated(earlier.content, later) >= 0.4 &&
        (conflict ?? provisional ?? retraction)
      : related || (provisional && chances.replaces >= sure.replaces);
  const revision = update ? `the later note says "${update}"` : 'the later note reads as a revision';
  const replaces = mayReplace ? revision : undefined;
  if (conflict && overlap >= 0.75) return replaces && update ? { replaces } : { contradicts: conflict };
  const alike = overlap === 1 && Math.min(earlier.content.length, later.content.length) >= 2;
  if (alike && !(conflict || update || facts.oneNegated || facts.parallel))
    return { supports: 'they say much the same' };
  // Each dispute may cost a verifier, so a shared subject or topic alone takes surer weights.
  const disputed =
    related && (conflict || (facts.sharesWord && !facts.apart) || chances.contradicts >= sure.contradicts);
  const none = 'they make different points';
  if (facts.parallel && !facts.bothDiagnose) return { replaces, none };
  return {
    replaces,
    contradicts: disputed ? (conflict ?? 'they describe one thing differently') : undefined,
    supports: related || chances.supports >= sure.supports ? 'the later note reads as evidence for it' : undefined,
    none,
  };
}

/** Why the two notes cannot both be true, if they are about the same thing. */
function conflictOf({
  earlier,
  later,
  facts: { parallel, denied, opposed, otherFigure, otherValue },
}: Pair): string | undefined {
  if (parallel) return;
  if (denied && !(opposed && negatesOpposite(earlier, later))) return 'one denies what the other says';
  if (opposed && !denied) return 'they say opposite things';
  return otherFigure || otherValue ? 'they give different values' : undefined;
}
