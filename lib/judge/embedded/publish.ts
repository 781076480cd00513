import data from '../../../config/judge/publish.json';
import trained from '../../../config/judge/weights/kind.json';
import { cueFinder } from '../language/phrases.ts';
import { headAndTail, isForeign, sentencesOf, type Token, withoutCodeBlocks, wordCount } from '../language/tokens.ts';
import { type Features, likeliest, predict, type Weights } from '../learning/linear.ts';
import { classifier, featuresFrom, magnitude, wordingOf } from '../learning/wording.ts';
import { type Input, type Opinion, rounded } from './opinion.ts';

const noteKinds = ['finding', 'dead_end', 'decision', 'blocker'] as const;
export const messageKinds = ['none', ...noteKinds] as const;

const findCues = cueFinder(data.cues);
const classOf = classifier(data.classes);
const chatterCues = [
  'plan',
  'activity',
  'gerund',
  'status',
  'progress',
  'setup',
  'restating',
  'guess',
  'generality',
  'order',
] as const;
const fewestWords = 3;

/** A log line, a stack frame, a shell's prompt or complaint, markup or a statement of code. */
const machineLine =
  /^(?:\[?\d[\d:-]{7}|\S{0,12} ?\[?(?:INFO|DEBUG|WARN|TRACE)\b|at \S+ \(|[$<{}]|\S*sh: (?:line )?\d+: |(?:def|const|import) [a-z])|[;{}]$/;

export function judgePublication({ text }: Input<'hive.publish'>, weights: Weights = trained): Opinion<'hive.publish'> {
  const sentences = proseOf(text);
  const tokens = sentences.flat();
  // The weights know only English, and a withheld note costs more than a needless one.
  if (isForeign(tokens) && text.length >= 20)
    return { verdict: { kind: 'finding' }, confidence: 0.5, why: 'is not in English' };
  if (wordCount(tokens) < fewestWords)
    return { verdict: { kind: 'none' }, confidence: 0.9, why: 'is a fragment, code or a log' };
  const chances = predict(messageKinds, weights, messageFeatures(sentences));
  if (chances.none >= 0.5)
    return { verdict: { kind: 'none' }, confidence: rounded(chances.none), why: 'reports no result' };
  const kind = likeliest(noteKinds, chances);
  return { verdict: { kind }, confidence: rounded(1 - chances.none), why: `reads like a ${kind.replace('_', ' ')}` };
}

export function proseOf(text: string): Token[][] {
  const lines = withoutCodeBlocks(headAndTail(text)).split('\n');
  return sentencesOf(lines.filter((line) => !machineLine.test(line.trim())).join('\n'));
}

/** One plain statement makes a message worth sharing, whatever talk surrounds it; so statements have features apart. */
export function messageFeatures(sentences: Token[][]): Features {
  const signals: string[] = [];
  const wording: string[] = [];
  sentences.forEach((sentence, index) => {
    const cues = findCues(sentence);
    const names = Object.keys(cues);
    const place = index === 0 ? 'first' : 'later';
    signals.push(...names, ...names.map((name) => `${place} ${name}`));
    wording.push(...wordingOf(sentence, classOf));
    if (index === 0) wording.push(...sentence.slice(1, 4).map((token, position) => `${position}:${classOf(token)}`));
    // "Set X and it crashes" opens like an order, and is a result.
    if (!cues.recipe && chatterCues.some((name) => cues[name])) return;
    const voice = sentence.some(({ shape }) => shape === '<we>') ? 'personal' : 'plain';
    signals.push(`${place} ${voice}`, `${voice} length ${magnitude(sentence.length)}`);
    wording.push(...[...names, ...sentence.map(classOf)].map((name) => `plain:${name}`));
  });
  return featuresFrom(signals, wording);
}
