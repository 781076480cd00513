import trained from '../../../config/judge/relation-weights.json';
import type { Relation } from '../decisions.ts';
import { touches } from '../language/topics.ts';
import { type Claim, clashBetween, denies, haveOtherSubjects, overlapOf, readClaim, repeated } from './claims.ts';
import type { Input, Opinion } from './opinion.ts';
import { featuresOf, predict, relations, type Weights } from './relation-model.ts';

/** Rules say which relations are possible at all, and trained weights choose among those. */
export function judgeRelation(input: Input<'hive.relate'>, weights: Weights = trained): Opinion<'hive.relate'> {
  const [earlier, later] = [readClaim(input.earlier), readClaim(input.later)];
  const reasons = groundsFor(earlier, later, input.sameAuthor);
  const probabilities = predict(weights, featuresOf(earlier, later, input.question));
  let best: Opinion<'hive.relate'> = { verdict: { relation: 'none' }, confidence: -1, why: '' };
  relations.forEach((relation, index) => {
    const [why, confidence] = [reasons[relation], Number(probabilities[index]?.toFixed(2))];
    if (why && confidence > best.confidence) best = { verdict: { relation }, confidence, why };
  });
  return best;
}

function groundsFor(earlier: Claim, later: Claim, sameAuthor?: boolean): Partial<Record<Relation, string>> {
  const overlap = overlapOf(earlier, later);
  const related = touches(earlier.terms, later.terms);
  const parallel = haveOtherSubjects(earlier, later);
  const clash = clashBetween(earlier, later);
  // "It cannot run", then "it runs with X unset": the later note shows why the earlier no longer holds.
  const cleared = earlier.cues.unable && later.cues.remedy && !later.cues.trouble && denies(earlier, later);
  if (cleared && overlap >= 0.5) return { replaces: 'the later note gets past the obstacle' };
  const { retraction, change, recovery, observation } = later.cues;
  const [update] = retraction ?? change ?? (earlier.cues.trouble && observation && recovery) ?? [];
  // Between bees a wrong replacement hides a true note, whereas a wrong dispute loses nothing.
  const mayReplace =
    sameAuthor === false
      ? repeated(earlier.content, later) >= 0.4 && (clash ?? earlier.cues.provisional ?? retraction)
      : related;
  const replaces = update && mayReplace ? `the later note says "${update}"` : undefined;
  if (clash && overlap >= 0.75) return replaces ? { replaces } : { contradicts: clash };
  const agree = !clash && !parallel && overlap >= 0.8 && earlier.content.length >= 2 && later.content.length >= 2;
  if (agree && !update) return { supports: 'they say much the same' };
  return {
    replaces,
    contradicts: clash ?? (overlap >= 0.3 && !parallel ? 'they describe one thing differently' : undefined),
    supports:
      !parallel && (related || (observation && earlier.cues.claim))
        ? 'the later note reads as evidence for it'
        : undefined,
    none: 'they make different points',
  };
}
