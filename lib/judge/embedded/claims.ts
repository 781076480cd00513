import data from '../../../config/judge/relate.json';
import { type Cues, cueFinder } from '../language/phrases.ts';
import { clip, common, stem, type Token, termsOf, textsOf, tokenize } from '../language/tokens.ts';

export interface Claim {
  tokens: Token[];
  /** The tokens that have terms; the first is usually the subject. */
  content: Token[];
  terms: Set<string>;
  cues: Cues<keyof typeof data.cues>;
}

const findCues = cueFinder(data.cues);
const findDenials = cueFinder({ denial: ['<negation> [<be>] [<det>] <word>|@', '<word>|@ <be> never|not'] });
const opposites = data.opposites.map((line) => line.split(' / ').map((side) => side.split(' ').map(stem)));

export function readClaim(text: string): Claim {
  const tokens = tokenize(clip(text));
  const content = tokens.filter(({ terms }) => terms.length > 0);
  return { tokens, content, terms: termsOf(tokens), cues: findCues(tokens) };
}

/** The share of a claim that the other repeats. An identifier counts once, however many parts it has. */
export function repeated(content: Token[], other: Claim): number {
  const shares = content.map(({ terms }) => terms.filter((term) => other.terms.has(term)).length / terms.length);
  return shares.reduce((sum, share) => sum + share, 0) / Math.max(content.length, 1);
}

export function overlapOf(a: Claim, b: Claim): number {
  return Math.max(repeated(a.content, b), repeated(b.content, a));
}

/** "The users table has 2M rows" and "the sessions table has 40M rows" are one sentence said of two things. */
export function haveOtherSubjects(a: Claim, b: Claim): boolean {
  const differ = (index: number): boolean =>
    repeated(a.content.slice(index, index + 1), b) + repeated(b.content.slice(index, index + 1), a) === 0;
  const rejoin = (index: number): boolean =>
    index < a.content.length && a.content[index]?.terms.join() === b.content[index]?.terms.join();
  const last = a.content.length - 1;
  const otherFigureOfOtherThing = b.content.length === a.content.length && differ(last) && figuresDiffer(a, b, 1);
  return (
    ([1, 2].some((index) => differ(index - 1) && rejoin(index)) || otherFigureOfOtherThing) && !haveOpposites(a, b)
  );
}

/** Why the two cannot both be true, if they are about the same thing. */
export function clashBetween(earlier: Claim, later: Claim): string | undefined {
  const overlap = overlapOf(earlier, later);
  if (overlap < 0.3 || haveOtherSubjects(earlier, later)) return;

  const oneNegated = Boolean(earlier.cues.negation) !== Boolean(later.cues.negation);
  const opposed = haveOpposites(earlier, later);
  // "It does not pass" and "it fails" agree.
  if (oneNegated && opposed && overlap >= 0.6 && later.terms.size <= earlier.terms.size + 1) return;
  // An observation is often worded unlike the claim that it bears out, so only a direct clash counts there.
  const plain = !later.cues.observation;
  const echoes = earlier.content.filter((token) => repeated([token], later) > 0).length;
  if (denies(earlier, later) || denies(later, earlier) || (oneNegated && echoes >= 2 && (plain || overlap >= 0.75))) {
    return 'one denies what the other says';
  }
  if (opposed && (plain || overlap >= 0.4)) return 'they say opposite things';
  if (overlap >= 0.5 && figuresDiffer(earlier, later, overlap)) return 'they give different figures';
  const bothNegated = earlier.cues.negation && later.cues.negation;
  const sameFrame = overlap >= 0.5 && overlap < 1 && echoes >= 3;
  const exclusive = sameFrame && plain && !bothNegated && earlier.content.length >= 4;
  return exclusive ? 'they give different accounts of one thing' : undefined;
}

/** Whether the claim negates a word that the other uses plainly. */
export function denies(claim: Claim, other: Claim): boolean {
  const deniedBy = ({ tokens }: Claim): Set<string> => termsOf(tokenize(findDenials(tokens).denial?.join(' ') ?? ''));
  return !other.cues.negation && common(deniedBy(claim), other.terms).length > 0;
}

export function haveOpposites(earlier: Claim, later: Claim): boolean {
  const stemsOf = ({ tokens }: Claim): Set<string> => new Set(tokens.map(({ text }) => stem(text)));
  const [first, second] = [stemsOf(earlier), stemsOf(later)];
  const leaning = (stems: Set<string>, sides: string[][]): number =>
    sides.reduce((sum, side, index) => sum + (side.some((word) => stems.has(word)) ? index * 2 - 1 : 0), 0);
  const prefixed = [...first, ...second]
    .filter((word) => /^un..../.test(word))
    .map((word) => [[word], [word.slice(2)]]);
  return [...opposites, ...prefixed].some((sides) => leaning(first, sides) * leaning(second, sides) < 0);
}

/** Figures compete if they have the same unit, or if little else sets the claims apart. */
function figuresDiffer(earlier: Claim, later: Claim, overlap: number): boolean {
  const unitsOf = ({ tokens }: Claim): Set<string> =>
    new Set(tokens.filter((_, index) => tokens[index - 1]?.kind === 'number').map(({ text }) => stem(text)));
  const [first, second] = [textsOf(earlier.tokens, 'number'), textsOf(later.tokens, 'number')];
  const comparable = overlap >= 0.75 || common(unitsOf(earlier), unitsOf(later)).length > 0;
  return comparable && common(first, second).length < Math.min(first.size, second.size);
}
