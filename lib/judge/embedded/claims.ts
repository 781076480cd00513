import data from '../../../config/judge/relate.json';
import { type Cues, cueFinder } from '../language/phrases.ts';
import { common, headAndTail, stem, type Token, termsOf, textsOf, tokenize } from '../language/tokens.ts';

export interface Claim {
  tokens: Token[];
  /** The tokens that have terms; the first is usually the subject. */
  content: Token[];
  terms: Set<string>;
  cues: Cues<keyof typeof data.cues>;
}

const findCues = cueFinder(data.cues);
const opposites = data.opposites.map((line) => line.split(' / ').map((side) => side.split(' ').map(stem)));
const alternatives = data.alternatives.map((line) => new Set(line.split(' ').map(stem)));

export function readClaim(text: string): Claim {
  const tokens = tokenize(headAndTail(text));
  const content = tokens.filter(({ terms }) => terms.length > 0);
  return { tokens, content, terms: termsOf(tokens), cues: findCues(tokens) };
}

/** The share of a claim that the other repeats. An identifier counts once, however many parts it has. */
export function shareRepeated(content: Token[], other: Claim): number {
  const shares = content.map(({ terms }) => terms.filter((term) => other.terms.has(term)).length / terms.length);
  return shares.reduce((sum, share) => sum + share, 0) / Math.max(content.length, 1);
}

export const overlapOf = (a: Claim, b: Claim): number =>
  Math.max(shareRepeated(a.content, b), shareRepeated(b.content, a));

/** "The users table has 2M rows" and "the sessions table has 40M rows" are one sentence said of two things. */
export function haveOtherSubjects(a: Claim, b: Claim): boolean {
  const differ = (index: number): boolean =>
    shareRepeated(a.content.slice(index, index + 1), b) + shareRepeated(b.content.slice(index, index + 1), a) === 0;
  const rejoin = (index: number): boolean =>
    index < a.content.length && a.content[index]?.terms.join() === b.content[index]?.terms.join();
  const last = a.content.length - 1;
  const otherFigureOfOtherThing = b.content.length === a.content.length && differ(last) && figuresDiffer(a, b, 1);
  return (
    ([1, 2].some((index) => differ(index - 1) && rejoin(index)) || otherFigureOfOtherThing) && !haveOpposites(a, b)
  );
}

/** "The job skips blank lines" and "the job has no tests" share a subject, and nothing that is said of it. */
export function divergeAfterSubject(a: Claim, b: Claim): boolean {
  const fork = a.content.findIndex((token, index) => token.root !== b.content[index]?.root);
  return fork > 0 && fork < b.content.length && shareRepeated(a.content.slice(fork), b) === 0;
}

/** The tokens before the first negation, and the rest of its clause. */
function aroundNegation({ tokens, cues }: Claim): [subject: Token[], denied: Token[]] {
  const negator = cues.negation?.[0]?.split(' ').at(-1);
  const at = tokens.findIndex(({ text }) => text === negator);
  const end = tokens.findIndex(({ kind, text }, index) => index > at && (kind === 'mark' || text === 'because'));
  return [tokens.slice(0, at), tokens.slice(at + 1, end)];
}

/** "It does not pass" and "it fails" agree. An opposite in another clause, as in "…, so it is slow", undoes nothing. */
export function negatesOpposite(a: Claim, b: Claim): boolean {
  const [negated, other] = a.cues.negation ? [a, b] : [b, a];
  return haveOpposites({ ...negated, tokens: aroundNegation(negated).flat() }, other);
}

/** Whether `other` says plainly what `claim` negates. To name the same subject is not enough. */
export function denies(claim: Claim, other: Claim): boolean {
  if (!claim.cues.negation || other.cues.negation) return false;
  const contentOf = (part: Token[]): Token[] => part.filter(({ terms }) => terms.length > 0);
  const [subject = [], denied = []] = aroundNegation(claim).map(contentOf);
  if (denied.length === 0) return shareRepeated(subject, other) > 0.5;
  if (subject.length === 0) return shareRepeated(denied, other) > 0.5;
  return shareRepeated(subject, other) >= 0.5 && shareRepeated(denied.slice(0, 3), other) >= 0.5;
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

/** Whether both claims name a month, a browser or the like, and none in common. */
export function nameAlternatives(a: Claim, b: Claim): boolean {
  return alternatives.some((values) => {
    const [first, second] = [common(a.terms, values), common(b.terms, values)];
    return first.length > 0 && second.length > 0 && !first.some((value) => second.includes(value));
  });
}

/** Figures compete if they have the same unit, or if little else sets the claims apart. */
export function figuresDiffer(earlier: Claim, later: Claim, overlap: number): boolean {
  const unitsOf = ({ tokens }: Claim): Set<string> =>
    new Set(tokens.filter((_, index) => tokens[index - 1]?.kind === 'number').map(({ text }) => stem(text)));
  const [first, second] = [textsOf(earlier.tokens, 'number'), textsOf(later.tokens, 'number')];
  const comparable = overlap >= 0.75 || common(unitsOf(earlier), unitsOf(later)).length > 0;
  return comparable && common(first, second).length < Math.min(first.size, second.size);
}
