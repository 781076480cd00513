import { common, specificTerms, textsOf } from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import type { Features } from '../learning/linear.ts';
import {
  type Claim,
  clashBetween,
  denies,
  haveOpposites,
  haveOtherSubjects,
  overlapOf,
  partsAfterSubject,
  repeated,
} from './claims.ts';

/** What the relation's weights apply to, each from 0 to 1. None is a word of the notes, so none fits one subject only. */
export function pairFeatures(earlier: Claim, later: Claim): Features {
  const echoed = earlier.content.map((token) => repeated([token], later) >= 0.5);
  const hasNumber = ({ tokens }: Claim): boolean => textsOf(tokens, 'number').size > 0;
  const features = {
    bias: 1,
    overlap: overlapOf(earlier, later),
    sharesNothing: common(earlier.terms, later.terms).length === 0,
    sharesOnlySubject: echoed[0] === true && !echoed.slice(2).includes(true),
    sharesPredicate: Math.min(echoed.slice(1).filter(Boolean).length / 3, 1),
    sharesTopic: Math.min(sharedTopic(earlier.terms, later.terms).strength, 1),
    sharesEnding: echoed.at(-1) === true,
    sameOpening: earlier.content[0]?.root === later.content[0]?.root,
    partsAfterSubject: partsAfterSubject(earlier, later),
    otherSubjects: haveOtherSubjects(earlier, later),
    denied: denies(earlier, later) || denies(later, earlier),
    clash: clashBetween(earlier, later) !== undefined,
    opposed: haveOpposites(earlier, later),
    oneNegated: Boolean(earlier.cues.negation) !== Boolean(later.cues.negation),
    recovered: Boolean(earlier.cues.trouble && later.cues.recovery),
    sharesSpecific: Math.min(common(specificTerms(earlier.tokens), later.terms).length / 2, 1),
    earlierLength: Math.min(earlier.tokens.length / 24, 1),
    earlierObservation: Boolean(earlier.cues.observation),
    earlierClaim: Boolean(earlier.cues.claim),
    earlierProvisional: Boolean(earlier.cues.provisional),
    earlierAbsolute: Boolean(earlier.cues.absolute),
    earlierNumber: hasNumber(earlier),
    laterRetraction: Boolean(later.cues.retraction),
    laterChange: Boolean(later.cues.change),
    laterObservation: Boolean(later.cues.observation),
    laterPast: Boolean(later.cues.past),
    laterAbsolute: Boolean(later.cues.absolute),
    laterNumber: hasNumber(later),
    laterHasClauses: later.tokens.slice(1).some(({ text }) => text === '/' || text === '^'),
    laterLength: Math.min(later.tokens.length / 24, 1),
  };
  return new Map(Object.entries(features).map(([name, value]) => [name, Number(value)]));
}
