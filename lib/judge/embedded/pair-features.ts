import data from '../../../config/judge/relate.json';
import { common, headAndTail, mentions, specificTerms, termsOf, textsOf, tokenize } from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import type { Features } from '../learning/linear.ts';
import { classifier, featuresFrom, magnitude, wordingOf } from '../learning/wording.ts';
import {
  denies,
  divergeAfterSubject,
  figuresDiffer,
  haveOpposites,
  haveOtherSubjects,
  nameAlternatives,
  overlapOf,
  readClaim,
} from './claims.ts';
import type { Input } from './opinion.ts';

const classOf = classifier(data.classes);

export type Pair = ReturnType<typeof readPair>;

/** Two notes, and what they have in common or at odds. */
export function readPair(input: Input<'hive.relate'>) {
  const [earlier, later] = [readClaim(input.earlier), readClaim(input.later)];
  const asked = termsOf(tokenize(headAndTail(input.question)));
  const shared = [...specificTerms(earlier.tokens)].filter((term) => mentions(later.terms, term));
  const overlap = overlapOf(earlier, later);
  const figures = [textsOf(earlier.tokens, 'number'), textsOf(later.tokens, 'number')] as const;
  // Every note of a hive uses the question's words, so they tie two notes less.
  const tie = shared.reduce((sum, term) => sum + (asked.has(term) ? 0.5 : 1), 0);
  const facts = {
    sharesWord: tie > 0 || common(earlier.terms, later.terms).length > 0,
    sharesTopic: sharedTopic(earlier.terms, later.terms).strength >= 0.3,
    sharesFigure: common(...figures).length > 0,
    sameOpening: earlier.content[0]?.root === later.content[0]?.root,
    earlierOnQuestion: common(earlier.terms, asked).length > 0,
    laterOnQuestion: common(later.terms, asked).length > 0,
    apart: divergeAfterSubject(earlier, later),
    parallel: haveOtherSubjects(earlier, later),
    denied: denies(earlier, later) || denies(later, earlier),
    opposed: haveOpposites(earlier, later),
    otherFigure: figuresDiffer(earlier, later, overlap),
    otherValue: nameAlternatives(earlier, later),
    bothDiagnose: Boolean(earlier.cues.diagnosis && later.cues.diagnosis),
    oneNegated: Boolean(earlier.cues.negation) !== Boolean(later.cues.negation),
    retracted: Boolean(later.cues.retraction) && tie > 0,
    changed: Boolean(later.cues.change) && tie > 0,
    recovered: Boolean(earlier.cues.trouble && later.cues.recovery),
  };
  return { earlier, later, overlap, tie, facts };
}

/** Evidence seldom repeats the words of the claim that it bears out, so how each note is worded counts as well. */
export function pairFeatures({ earlier, later, overlap, tie, facts }: Pair): Features {
  const signals = Object.entries(facts).flatMap(([name, holds]) => (holds ? name : []));
  const wording: string[] = [];
  for (const [side, { tokens, cues }] of Object.entries({ earlier, later })) {
    const named = tokens.filter((token) => classOf(token) !== token.shape || token.kind === 'number').map(classOf);
    const voice = [...Object.keys(cues), ...named, `length ${magnitude(tokens.length)}`];
    signals.push(...voice.map((name) => `${side} ${name}`));
    wording.push(...wordingOf(tokens, classOf).map((name) => `${side} ${name}`));
  }
  // `overlap` and `tie` run from 0 to 3, so that they count for more than a signal.
  return new Map([...featuresFrom(signals, wording), ['overlap', overlap * 3], ['tie', Math.min(tie, 3)]]);
}
