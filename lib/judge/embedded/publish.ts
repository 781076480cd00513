import phrases from '../../../config/judge/publish.json';
import { type Cues, cueFinder, weigh } from '../language/phrases.ts';
import { clip, sentencesOf, type Token } from '../language/tokens.ts';
import { confidenceOf, type Input, type Opinion } from './opinion.ts';

type Cue = keyof typeof phrases;

interface Sentence {
  tokens: Token[];
  cues: Cues<Cue>;
}

const findCues = cueFinder(phrases);
const talk: Cue[] = ['plan', 'activity', 'status', 'restating', 'guess', 'courtesy'];
const evidenceWeights = { result: 1, cause: 0.5, quantity: 0.5, statement: 0.5, shopTalk: -1.25 };

/** A message is worth sharing if it commits to something, or if a sentence of it states a fact and is not just talk. */
export function judgePublication({ text }: Input<'hive.publish'>): Opinion<'hive.publish'> {
  const sentences = sentencesOf(clip(text, 2000)).map((tokens) => ({ tokens, cues: findCues(tokens) }));
  const firm = sentences.filter(({ cues }) => !cues.guess && !cues.restating);
  const said = (cue: Cue, among = firm): string | undefined => among.find(({ cues }) => cues[cue])?.cues[cue]?.[0];
  const unplanned = firm.filter(({ cues }) => !cues.plan);

  const obstacle = said('obstacle', unplanned);
  const blocker =
    said('blocked', sentences) ?? (obstacle && (said('unable') ?? said('needsHelp')) ? obstacle : undefined);
  const marked = [
    ['blocker', said('passing') ? undefined : blocker],
    [
      'dead_end',
      said(
        'ruledOut',
        sentences.filter(({ cues }) => !cues.open),
      ),
    ],
    ['decision', said('decision')],
  ] as const;
  for (const [kind, cue] of marked) if (cue) return { verdict: { kind }, confidence: 0.85, why: `says "${cue}"` };

  const margin = strongestClaim(sentences) - barFor(sentences);
  const confidence = confidenceOf(margin * 2);
  if (margin < 0) {
    const cue = talk.find((name) => said(name, sentences));
    return { verdict: { kind: 'none' }, confidence, why: cue ? `${cue}, with no result` : 'states no fact' };
  }
  const unchanged = said('noEffect', unplanned);
  return unchanged
    ? { verdict: { kind: 'dead_end' }, confidence, why: `says "${unchanged}"` }
    : { verdict: { kind: 'finding' }, confidence, why: 'states a fact' };
}

function isTalk({ cues }: Sentence): boolean {
  // "Adding the flag makes it pass" starts like "Adding the flag now", but has a verb of its own.
  const reports = cues.outcome ?? (cues.gerund && !cues.purpose ? (cues.result ?? cues.statement) : undefined);
  if (cues.guess || cues.restating || cues.status) return !cues.outcome || Boolean(cues.open);
  return (talk.some((name) => cues[name]) || Boolean(cues.gerund)) && !reports;
}

function strongestClaim(sentences: Sentence[]): number {
  const strengths = sentences
    .filter((sentence) => !isTalk(sentence))
    .map(({ tokens, cues }) => {
      const content = tokens.filter(({ terms, kind }) => terms.length > 0 || kind === 'number');
      const specific = content.some(({ kind }) => kind !== 'word');
      // Some scripts put no spaces between words.
      const substance =
        content.length >= 3 || content.some(({ text }) => /[\u3040-\ud7ff]{8}/.test(text)) ? 1 : content.length / 4;
      // A full sentence about the system, and not about its speaker, is nearly always a report.
      const voice = cues.outcome ? 1 : !cues.personal && content.length >= 6 ? 0.4 : 0;
      return substance + (specific ? 0.5 : 0) + voice + weigh(cues, evidenceWeights);
    });
  return Math.max(0, ...strengths);
}

/** People lead with their point, so a fact that follows talk has to be a clear one. */
function barFor(sentences: Sentence[]): number {
  const [first] = sentences;
  const doubts = sentences.some(({ cues }) => cues.open);
  const chatty = (first && isTalk(first)) || sentences.some(({ cues }) => cues.status);
  return (chatty ? 2.25 : sentences.some(isTalk) ? 1.4 : 0.9) + (doubts ? 1.25 : 0);
}
