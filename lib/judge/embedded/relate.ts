import data from '../../../config/judge/relate.json';
import type { Relation } from '../decisions.ts';
import { type Cues, cueFinder } from '../language/phrases.ts';
import { clip, common, specificTerms, stem, type Token, termsOf, textsOf, tokenize } from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import type { Input, Opinion } from './opinion.ts';

interface Note {
  tokens: Token[];
  terms: Set<string>;
  cues: Cues<keyof typeof data.cues>;
}

const findCues = cueFinder(data.cues);
const opposites = data.opposites.map((line) => line.split(' / ').map((side) => side.split(' ').map(stem)));

export function judgeRelation(input: Input<'hive.relate'>): Opinion<'hive.relate'> {
  const [earlier, later] = [read(input.earlier), read(input.later)];
  const shared = common(earlier.terms, later.terms);
  const overlap = overlapOf(earlier, later);
  const topical = sharedTopic(earlier.terms, later.terms).strength >= 0.5;
  const clash = clashBetween(earlier, later, overlap);

  const { retraction, change, observation } = later.cues;
  // Between bees a wrong replacement hides a true note, whereas a wrong dispute loses nothing.
  const strangers = input.sameAuthor === false;
  if (retraction && (strangers ? overlap >= 0.5 : shared.length > 0 || topical)) {
    return opinion('replaces', 0.85, `the later note says "${retraction[0]}"`);
  }
  const overtaken = clash ?? earlier.cues.provisional;
  if (change && (overtaken ? overlap >= (strangers ? 0.4 : 0.15) : overlap >= 0.3 && !strangers)) {
    return opinion('replaces', 0.75, `the later note reports a change ("${change[0]}")`);
  }
  if (clash) return opinion('contradicts', 0.7, clash);
  if (overlap >= 0.75 && shared.length >= 2) return opinion('supports', 0.7, 'they say much the same');

  const question = specificTerms(tokenize(clip(input.question)));
  const related = shared.length > 0 || topical || [earlier, later].every(({ terms }) => touches(terms, question));
  if (observation && related) return opinion('supports', 0.6, 'the later note observes the same subject');
  return opinion('none', shared.length > 0 ? 0.6 : 0.85, 'they make different points');
}

function read(text: string): Note {
  const tokens = tokenize(clip(text));
  return { tokens, terms: termsOf(tokens), cues: findCues(tokens) };
}

function touches(terms: Set<string>, question: Set<string>): boolean {
  return common(terms, question).length > 0 || sharedTopic(terms, question).strength >= 0.5;
}

/** The share of the shorter note that the other repeats. An identifier counts once, however many parts it has. */
function overlapOf(a: Note, b: Note): number {
  const repeated = ({ tokens }: Note, other: Note): number => {
    const content = tokens.filter(({ terms }) => terms.length > 0);
    const shares = content.map(({ terms }) => terms.filter((term) => other.terms.has(term)).length / terms.length);
    return shares.reduce((sum, share) => sum + share, 0) / Math.max(content.length, 1);
  };
  return Math.max(repeated(a, b), repeated(b, a));
}

/** Why the two cannot both be true, if they are about the same thing. */
function clashBetween(earlier: Note, later: Note, overlap: number): string | undefined {
  if (overlap < 0.3) return undefined;
  const denied = Boolean(earlier.cues.negation) !== Boolean(later.cues.negation);
  const opposed = oppositeWords(earlier, later);
  // "It does not pass" and "it fails" agree.
  if (denied && opposed && overlap >= 0.6 && later.terms.size <= earlier.terms.size + 1) return undefined;
  if (denied && (overlap >= 0.5 || !later.cues.observation)) return 'one denies what the other says';
  if (opposed) return opposed;
  if (overlap >= 0.5 && differ(earlier, later, 'number')) return 'they give different figures';
  if (overlap >= 0.6 && differ(earlier, later, 'code')) return 'they name different things';
  return undefined;
}

function oppositeWords(earlier: Note, later: Note): string | undefined {
  const sideOf = ({ tokens }: Note, sides: string[][]): { side: number; word: string } | undefined => {
    const words = sides.map((stems) => tokens.find(({ text }) => stems.includes(stem(text)))?.text);
    const side = words.findIndex(Boolean);
    return words.filter(Boolean).length === 1 ? { side, word: words[side] ?? '' } : undefined;
  };
  for (const sides of opposites) {
    const [first, second] = [sideOf(earlier, sides), sideOf(later, sides)];
    if (first && second && first.side !== second.side) return `"${first.word}" against "${second.word}"`;
  }
  return undefined;
}

function differ(earlier: Note, later: Note, kind: Token['kind']): boolean {
  const [first, second] = [textsOf(earlier.tokens, kind), textsOf(later.tokens, kind)];
  return common(first, second).length < Math.min(first.size, second.size);
}

function opinion(relation: Relation, confidence: number, why: string): Opinion<'hive.relate'> {
  return { verdict: { relation }, confidence, why };
}
