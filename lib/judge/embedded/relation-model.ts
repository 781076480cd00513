import type { Relation } from '../decisions.ts';
import { clip, common, specificTerms, textsOf, tokenize } from '../language/tokens.ts';
import { sharedTopic, touches } from '../language/topics.ts';
import { type Claim, clashBetween, haveOpposites, overlapOf, repeated } from './claims.ts';

export const relations: Relation[] = ['none', 'supports', 'contradicts', 'replaces'];

export type Features = Record<string, number>;

/** For each feature, its weight for each of `relations`. */
export type Weights = Record<string, number[]>;

/** What the relation's weights apply to, each from 0 to 1. None is a word of the notes, so none fits one subject only. */
export function featuresOf(earlier: Claim, later: Claim, question: string): Features {
  const asked = specificTerms(tokenize(clip(question)));
  const echoed = earlier.content.map((token) => repeated([token], later) >= 0.5);
  const hasNumber = ({ tokens }: Claim): boolean => textsOf(tokens, 'number').size > 0;
  const features = {
    bias: 1,
    overlap: overlapOf(earlier, later),
    sharesNothing: common(earlier.terms, later.terms).length === 0,
    sharesOnlySubject: echoed[0] === true && !echoed.slice(2).includes(true),
    sharesPredicate: Math.min(echoed.slice(1).filter(Boolean).length / 3, 1),
    sharesTopic: Math.min(sharedTopic(earlier.terms, later.terms).strength, 1),
    clash: clashBetween(earlier, later) !== undefined,
    opposed: haveOpposites(earlier, later),
    oneNegated: Boolean(earlier.cues.negation) !== Boolean(later.cues.negation),
    recovered: Boolean(earlier.cues.trouble && later.cues.recovery),
    earlierOnQuestion: touches(earlier.terms, asked),
    earlierClaim: Boolean(earlier.cues.claim),
    earlierProvisional: Boolean(earlier.cues.provisional),
    earlierAbsolute: Boolean(earlier.cues.absolute),
    earlierNumber: hasNumber(earlier),
    laterOnQuestion: touches(later.terms, asked),
    laterRetraction: Boolean(later.cues.retraction),
    laterChange: Boolean(later.cues.change),
    laterObservation: Boolean(later.cues.observation),
    laterPast: Boolean(later.cues.past),
    laterAbsolute: Boolean(later.cues.absolute),
    laterNumber: hasNumber(later),
    laterHasClauses: later.tokens.slice(1).some(({ text }) => text === '/' || text === '^'),
    laterLength: Math.min(later.tokens.length / 24, 1),
  };
  return Object.fromEntries(Object.entries(features).map(([name, value]) => [name, Number(value)]));
}

/** Multinomial logistic regression: the probability of each of `relations`. */
export function predict(weights: Weights, features: Features): number[] {
  const odds = relations.map((_, index) =>
    Math.exp(Object.entries(features).reduce((sum, [name, value]) => sum + value * (weights[name]?.[index] ?? 0), 0)),
  );
  const total = odds.reduce((sum, value) => sum + value);
  return odds.map((value) => value / total);
}
