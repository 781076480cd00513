import type { Relation } from '../decisions.ts';
import { clip, common, specificTerms, textsOf, tokenize } from '../language/tokens.ts';
import { sharedTopic, topicsOf } from '../language/topics.ts';
import { type Claim, clashBetween, overlapOf, readClaim } from './claims.ts';
import type { Input, Opinion } from './opinion.ts';

export function judgeRelation(input: Input<'hive.relate'>): Opinion<'hive.relate'> {
  const [earlier, later] = [readClaim(input.earlier), readClaim(input.later)];
  const overlap = overlapOf(earlier, later);
  const clash = clashBetween(earlier, later);
  const related = touches(earlier.terms, later.terms);

  const { retraction, change } = later.cues;
  // Between bees a wrong replacement hides a true note, whereas a wrong dispute loses nothing.
  const strangers = input.sameAuthor === false;
  if (retraction && (strangers ? overlap >= 0.5 : related)) {
    return opinion('replaces', 0.85, `the later note says "${retraction[0]}"`);
  }
  const overtaken = clash ?? earlier.cues.provisional;
  if (change && (overtaken ? overlap >= (strangers ? 0.4 : 0.15) : overlap >= 0.3 && !strangers)) {
    return opinion('replaces', 0.75, `the later note reports a change ("${change[0]}")`);
  }
  if (clash) return opinion('contradicts', 0.7, clash);
  if (overlap >= 0.8 && common(earlier.terms, later.terms).length >= 2) {
    return opinion('supports', 0.7, 'they say much the same');
  }
  if (bearsOut(earlier, later, related, input.question)) {
    return opinion('supports', 0.6, 'the later note is evidence on the same subject');
  }
  return opinion('none', related ? 0.6 : 0.85, 'they make different points');
}

function touches(a: Set<string>, b: Set<string>): boolean {
  return common(a, b).length > 0 || sharedTopic(a, b).strength >= 0.5;
}

/** Evidence seldom repeats a claim's words, so this goes by the kinds of sentence: a claim, then an observation. */
function bearsOut(earlier: Claim, later: Claim, related: boolean, question: string): boolean {
  const { claim } = earlier.cues;
  const measured = textsOf(later.tokens, 'number').size > 0;
  if (related) return Boolean(later.cues.observation ?? (claim && (measured || later.cues.claim)));
  if (!later.cues.observation) return false;
  const asked = specificTerms(tokenize(clip(question)));
  if (touches(earlier.terms, asked) && touches(later.terms, asked)) return true;
  const unplaced = topicsOf(earlier.terms).size === 0 || topicsOf(later.terms).size === 0;
  return (
    Boolean(claim) && (unplaced || touches(later.terms, asked) || sharedTopic(earlier.terms, later.terms).strength > 0)
  );
}

function opinion(relation: Relation, confidence: number, why: string): Opinion<'hive.relate'> {
  return { verdict: { relation }, confidence, why };
}
