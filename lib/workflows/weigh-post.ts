// What becomes of one post: whether it is a note, how it stands to earlier ones, and who hears it.
import type { Case, Judge, Ruling } from '../judge/decisions.ts';
import { isDuplicate, rankRelevant } from '../judge/similarity.ts';
import { type Board, type BoardEntry, type LedgerLine, ledgerLine, type Note, type Post } from '../store/board.ts';
import { parseHolds } from '../text/marked-lines.ts';
import { clip } from '../text/plain.ts';
import { concernedBy, deliveryRule, type Listener, publishingRule, settlement } from './board-rules.ts';

export type { Listener };

export interface Offer {
  run: string;
  question: string;
  post: Post;
  /** Null for a person. */
  author: Listener | null;
  listeners: Listener[];
}

export interface Weighed {
  entry?: BoardEntry;
  ledger: LedgerLine[];
}

const saidLength = 700;
const notesSearched = 100;
const notesRelated = 6;

/** A ledger line for what a rule of the board decided, in place of the judge or against it. */
function byRule(question: Case, verdict: Ruling['verdict'], why: string, judged?: Ruling): LedgerLine {
  if (judged && JSON.stringify(judged.verdict) === JSON.stringify(verdict)) return ledgerLine(question, judged);
  const overruled = judged && { judge: judged.judge, verdict: judged.verdict };
  return { ...ledgerLine(question, { verdict, confidence: 1, judge: 'embedded', ms: 0, why }), overruled };
}

/** A bare name or number can neither replace nor contradict anything. */
const makesClaim = (text: string): boolean => /\S\s+\S+\s+\S/.test(text);

function candidatesFor(recent: Note[], text: string): Note[] {
  if (!makesClaim(text)) return [];
  const standing = recent.filter((note) => !note.settles && makesClaim(note.text));
  if (standing.length <= notesRelated) return standing;
  const texts = standing.map((note) => note.text);
  return rankRelevant(text, texts, notesRelated).flatMap((index) => standing[index] ?? []);
}

export async function weighPost(judge: Judge, board: Board, offer: Offer): Promise<Weighed> {
  const { run, question, post, author, listeners } = offer;
  const from = author?.label ?? 'user';
  const text = post.said ? clip(post.text, saidLength) : post.text;
  const recent = board.notes.slice(-notesSearched);
  // A command that prints its inbox has said nothing of its own.
  if (
    post.kind === null &&
    recent.some((note) => note.agent !== author?.id && text.includes(note.text.slice(0, 200)))
  ) {
    if (!parseHolds(text)) return { ledger: [] };
  }
  const settles = settlement(board, text, author);
  const earlier = settles
    ? []
    : candidatesFor(
        recent.filter((note) => board.stands(note)),
        text,
      );
  const publishing: Case = { decision: 'hive.publish', input: { question, angle: author?.angle ?? '', text } };
  const relating = earlier.map(({ text: before, agent }): Case => {
    const sameAuthor = agent === (author?.id ?? null);
    return { decision: 'hive.relate', input: { question, earlier: before, later: text, sameAuthor } };
  });
  const delivering = listeners.map(({ angle, recent, files }): Case => {
    const note = { kind: post.kind ?? 'finding', text };
    return { decision: 'hive.deliver', input: { question, note, angle, recent, files } };
  });

  // All questions about one note go in one call.
  const asksPublish = post.kind === null && !settles;
  const asked = [...(asksPublish ? [publishing] : []), ...relating, ...(settles ? [] : delivering)];
  const rulings = asked.length > 0 ? await judge.decide(asked) : [];
  const rulingOn = (one: Case): Ruling | undefined => rulings[asked.indexOf(one)];
  const ledger: LedgerLine[] = [];
  const record = (line: LedgerLine, about: Partial<LedgerLine>): void =>
    void ledger.push({ ...line, post: post.key, ...about });

  const judged = rulingOn(publishing) as Ruling<'hive.publish'> | undefined;
  const kind = post.kind ?? judged?.verdict.kind ?? 'finding';
  if (judged) record(ledgerLine(publishing, judged), { agent: from });
  if (kind === 'none') return { ledger };

  const id = board.notes.length + 1;
  const relations = relating.map((one) => rulingOn(one) as Ruling<'hive.relate'>);
  const related = (wanted: string): Note[] =>
    earlier
      .map((note, index) => ({ note, ruling: relations[index] }))
      .filter(({ ruling }) => ruling?.verdict.relation === wanted)
      .sort((a, b) => (b.ruling?.confidence ?? 0) - (a.ruling?.confidence ?? 0))
      .map(({ note }) => note);
  // Relating comes first: "can run" after "cannot run" is no duplicate. But to repeat one side of a dispute, or a
  // correction, is support for it and no new quarrel. Two leads can both be dead ends.
  const twin = recent.findLast((note) => board.stands(note) && isDuplicate(note.text, text));
  const [replaced] = twin ? [] : related('replaces');
  const [disputed] =
    twin || replaced ? [] : related('contradicts').filter((other) => kind !== 'dead_end' || other.kind !== 'dead_end');
  const supports = [...new Set([...related('supports'), ...(twin ? [twin] : [])])].filter(
    ({ agent }) => agent !== author?.id,
  );
  const corrects = Boolean(settles ?? replaced ?? disputed);
  const refusal = post.said && !corrects ? publishingRule(board, post, author, twin) : undefined;
  const note = refusal ? undefined : id;
  for (const line of ledger) line.note = note;
  if (refusal) record(byRule(publishing, { kind: 'none' }, refusal), { agent: from });
  for (const [index, one] of relating.entries()) {
    record(ledgerLine(one, relations[index] as Ruling), { agent: from, note, earlier: earlier[index]?.id });
  }
  const entry: BoardEntry = { key: post.key, from, supports: supports.map((supported) => supported.id) };
  if (refusal) return { entry, ledger };

  const loser = settles?.holds ? settles.notes.find((side) => side !== settles.holds) : undefined;
  entry.note = {
    ...{ id, run, from, agent: author?.id ?? null, text, at: new Date().toISOString(), to: [], settles },
    kind: settles || replaced ? 'correction' : disputed ? 'dispute' : kind,
    replaces: replaced?.id ?? loser ?? null,
    disputes: disputed?.id ?? null,
    origin: post.said ? (post.kind ? 'marked' : 'judged') : 'posted',
  };
  const concerned = concernedBy(board, entry.note);
  for (const [index, listener] of listeners.entries()) {
    const one = delivering[index] as Case;
    const ruling = rulingOn(one) as Ruling<'hive.deliver'> | undefined;
    const { deliver, why } = deliveryRule(board, entry.note, listener, concerned, ruling?.verdict.deliver ?? false);
    record(byRule(one, { deliver }, why, ruling), { agent: listener.label, note });
    if (deliver) entry.note.to.push(listener.id);
  }
  return { entry, ledger };
}
