import trained from '../../../config/judge/weights/relation.json';
import type { Relation } from '../decisions.ts';
import { touches } from '../language/topics.ts';
import { likeliest, predict, type Weights } from '../learning/linear.ts';
import {
  type Claim,
  clashBetween,
  denies,
  haveOtherSubjects,
  overlapOf,
  partsAfterSubject,
  readClaim,
  repeated,
} from './claims.ts';
import { type Input, type Opinion, rounded } from './opinion.ts';
import { pairFeatures } from './pair-features.ts';

export const relations: Relation[] = ['none', 'supports', 'contradicts', 'replaces'];

/** Rules say which relations are possible at all, and trained weights choose among those. */
export function judgeRelation(input: Input<'hive.relate'>, weights: Weights = trained): Opinion<'hive.relate'> {
  const [earlier, later] = [readClaim(input.earlier), readClaim(input.later)];
  const reasons = groundsFor(earlier, later, input.sameAuthor);
  const chances = predict(relations, weights, pairFeatures(earlier, later));
  // What the weights give to a relation that has no grounds speaks for none, and not for the next best.
  chances.none += relations.reduce((sum, name) => sum + (reasons[name] ? 0 : chances[name]), 0);
  const relation = likeliest(
    relations.filter((name) => reasons[name]),
    chances,
  );
  return { verdict: { relation }, confidence: rounded(chances[relation]), why: reasons[relation] ?? '' };
}

function groundsFor(earlier: Claim, later: Claim, sameAuthor?: boolean): Partial<Record<Relation, string>> {
  const overlap = overlapOf(earlier, later);
  const related = touches(earlier.terms, later.terms);
  const parallel = haveOtherSubjects(earlier, later);
  const apart = partsAfterSubject(earlier, later);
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
      : related && (retraction || earlier.cues.provisional || (!apart && overlap >= 0.15));
  const replaces = update && mayReplace ? `the later note says "${update}"` : undefined;
  if (clash && overlap >= 0.75) return replaces ? { replaces } : { contradicts: clash };
  const negations = [earlier, later].filter(({ cues }) => cues.negation).length;
  const agree =
    !clash &&
    negations !== 1 &&
    !parallel &&
    overlap >= 0.8 &&
    earlier.content.length >= 2 &&
    later.content.length >= 2;
  if (agree && !update) return { supports: 'they say much the same' };
  // Each dispute may cost a verifier, and a negation that denies nothing in the other note is no ground for one.
  const strayNegation = negations > 0 && (apart || (overlap < 0.6 ? later.content.length < 6 : negations === 2));
  return {
    replaces,
    contradicts:
      clash ?? (overlap >= 0.3 && !parallel && !strayNegation ? 'they describe one thing differently' : undefined),
    supports:
      !parallel && (related || (observation && earlier.cues.claim))
        ? 'the later note reads as evidence for it'
        : undefined,
    none: 'they make different points',
  };
}
