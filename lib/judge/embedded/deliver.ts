import phrases from '../../../config/judge/deliver.json';
import type { NoteKind } from '../decisions.ts';
import { cueFinder } from '../language/phrases.ts';
import { common, headAndTail, specificTerms, type Token, termsOfName, tokenize } from '../language/tokens.ts';
import { sharedTopic, topicCoverage, topicsOf } from '../language/topics.ts';
import { confidenceOf, type Input, type Opinion } from './opinion.ts';

const findCues = cueFinder(phrases);
const recentFiles = 40;
const enoughCoverage = 0.4;

/** A dead end matters only to someone about to walk into it, so it needs a closer tie than a finding. */
const thresholds = { finding: 0.5, dead_end: 1.5, blocker: 2 };

export function isAlwaysDelivered(kind: NoteKind): kind is Exclude<NoteKind, keyof typeof thresholds> {
  return !(kind in thresholds);
}

export function judgeDelivery(input: Input<'hive.deliver'>): Opinion<'hive.deliver'> {
  const { kind, text } = input.note;
  if (isAlwaysDelivered(kind)) return { verdict: { deliver: true }, confidence: 1, why: `every ${kind} is delivered` };
  const tokens = tokenize(headAndTail(text));
  const cues = findCues(tokens);
  if (kind === 'blocker' && !cues.private) return opinion(2, 'a blocker that may stop others too');

  const note = specificTerms(tokens);
  const angle = specificTerms(tokenize(headAndTail(input.angle)));
  const recentTokens = tokenize(headAndTail(input.recent));
  const recent = specificTerms(recentTokens);
  const question = specificTerms(tokenize(headAndTail(input.question)));
  const files = new Set(input.files?.slice(-recentFiles).flatMap((path) => termsOfName(path.split('/').at(-1) ?? '')));

  // Every bee uses the question's words, so they say less about whose note this is.
  const weightOf = (terms: string[]): number => terms.reduce((sum, term) => sum + (question.has(term) ? 0.35 : 1), 0);
  const work = new Set([...angle, ...recent, ...files]);
  const shared = common(note, work);
  const topic = sharedTopic(
    note,
    [...work].filter((term) => angle.has(term) || !question.has(term)),
  );
  const tie = weightOf(shared) + common(note, angle).length / 2 + Math.min(topic.strength, 1.5);
  const { asking, planning } = findCues(recentTokens);
  const openness = asking || (planning && kind === 'dead_end') ? 0.5 : 0;
  // How something looks is a side remark, unless looks are what is being asked about.
  const subjects = topicsOf([...question, ...angle]);
  const aboutLooks = ['styling', 'frontend', 'graphics'].some((name) => (subjects.get(name) ?? 0) >= 1);
  const remark = cues.trivial ?? (aboutLooks || cues.observed ? undefined : cues.looks);
  const minor = kind === 'finding' && remark ? 1.5 : 0;
  const margin = tie + openness + (cues.shared ? 0.5 : 0) - minor - thresholds[kind];

  if (margin >= 0) return opinion(margin, reasonFor(wordsFor(shared, tokens), topic.name));
  if (minor) return opinion(margin, `a side remark ("${remark?.[0]}")`);
  // Sharing no word proves little unless the topics cover both sides, and how the fault behaves can test any theory.
  const topicsUnknown = Math.min(topicCoverage(note), topicCoverage(angle)) < enoughCoverage || cues.observed;
  // Most topics bear on each other, but styling stands apart: any other topic is clearly elsewhere.
  const inDoubt = (topicsOf(angle).get('styling') ?? 0) > angle.size / 2 ? topicCoverage(note) === 0 : topicsUnknown;
  if (kind === 'finding' && inDoubt) return opinion(0, 'not clearly irrelevant');
  return opinion(margin, tie > 0 ? 'too loosely tied to its angle' : 'shares no word or topic with its angle');
}

/** People are shown words, not stems. */
const wordsFor = (terms: string[], tokens: Token[]): string[] => [
  ...new Set(terms.map((term) => tokens.find((token) => token.terms.includes(term))?.text ?? term)),
];

function reasonFor(shared: string[], topic: string): string {
  if (shared.length > 0) return `its work shares ${shared.slice(0, 4).join(', ')}`;
  return topic ? `both are about ${topic}` : 'it may answer an open question';
}

function opinion(margin: number, why: string): Opinion<'hive.deliver'> {
  return { verdict: { deliver: margin >= 0 }, confidence: confidenceOf(margin), why };
}
