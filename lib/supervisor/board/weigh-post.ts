// What becomes of one post: whether it is a note, how it stands to earlier ones, and who hears it.
import type { Case, Decision, Judge, NoteKind, Ruling } from '../../judge/decisions.ts';
import { isDuplicate, rankRelevant } from '../../judge/similarity.ts';
import { type Board, type BoardEntry, type LedgerLine, ledgerLine, type Note, type Post } from '../../store/board.ts';
import { parseHolds } from '../../util/marked-lines.ts';
import { clip } from '../../util/plain.ts';
import { concernedBy, deliveryRule, type Listener, publishingRule, settlement } from './rules.ts';

interface Offer {
  run: string;
  question: string;
  post: Post;
  /** Null for a person. */
  author: Listener | null;
  listeners: Listener[];
}

interface Weighed {
  entry?: BoardEntry;
  ledger: LedgerLine[];
}

/** A question, with the judge's ruling if it was asked. */
interface Answered<D extends Decision> {
  question: Case;
  ruling: Ruling<D> | undefined;
}

interface Hearing {
  publishing: Answered<'hive.publish'>;
  relations: (Answered<'hive.relate'> & { note: Note })[];
  deliveries: (Answered<'hive.deliver'> & { listener: Listener })[];
}

/** How a post stands to earlier notes. */
interface Bearing {
  supported: Note[];
  replaced?: Note;
  disputed?: Note;
}

const saidLength = 700;
const notesSearched = 100;
const notesRelated = 6;

const linesOf = ({ question, ruling }: Answered<Decision>): LedgerLine[] =>
  ruling ? [ledgerLine(question, ruling)] : [];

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

/** A command that prints its inbox has said nothing of its own. */
function isEcho(recent: Note[], text: string, author: Listener | null): boolean {
  return (
    !parseHolds(text) && recent.some((note) => note.agent !== author?.id && text.includes(note.text.slice(0, 200)))
  );
}

/** All questions about one post go in one call. A `HOLDS:` line needs no ruling. */
async function hear(judge: Judge, offer: Offer, text: string, earlier: Note[], settles: boolean): Promise<Hearing> {
  const { question, post, author, listeners } = offer;
  const publishing: Case = { decision: 'hive.publish', input: { question, angle: author?.angle ?? '', text } };
  const relating = earlier.map((note): Case => {
    const sameAuthor = note.agent === (author?.id ?? null);
    return { decision: 'hive.relate', input: { question, earlier: note.text, later: text, sameAuthor } };
  });
  const delivering = listeners.map(({ angle, recent, files }): Case => {
    const note = { kind: post.kind ?? 'finding', text };
    return { decision: 'hive.deliver', input: { question, note, angle, recent, files } };
  });
  const asked = settles ? [] : [...(post.kind === null ? [publishing] : []), ...relating, ...delivering];
  const rulings = asked.length > 0 ? await judge.decide(asked) : [];
  const answered = <D extends Decision>(one: Case): Answered<D> => {
    return { question: one, ruling: rulings[asked.indexOf(one)] as Ruling<D> | undefined };
  };
  return {
    publishing: answered(publishing),
    relations: earlier.map((note, index) => ({ ...answered<'hive.relate'>(relating[index] as Case), note })),
    deliveries: listeners.map((listener, index) => ({
      ...answered<'hive.deliver'>(delivering[index] as Case),
      listener,
    })),
  };
}

/**
 * Relating comes first: "can run" after "cannot run" is no duplicate. But to repeat one side of a dispute, or a
 * correction, is support for it and no new quarrel. Two leads can both be dead ends. A decision claims nothing to verify.
 */
function bearing({ relations }: Hearing, kind: NoteKind, twin: Note | undefined): Bearing {
  const related = (wanted: string): Note[] =>
    relations
      .filter(({ ruling }) => ruling?.verdict.relation === wanted)
      .sort((a, b) => (b.ruling?.confidence ?? 0) - (a.ruling?.confidence ?? 0))
      .map(({ note }) => note);
  const supported = related('supports');
  if (twin) return { supported: [...new Set([...supported, twin])] };
  const [replaced] = related('replaces');
  if (replaced) return { supported, replaced };
  if (kind === 'decision') return { supported };
  const disputed = related('contradicts').find((other) => kind !== 'dead_end' || other.kind !== 'dead_end');
  return { supported, disputed };
}

/** Fills in whom the note goes to, and gives the reasons. */
function address(board: Board, note: Note, { deliveries }: Hearing): LedgerLine[] {
  const concerned = concernedBy(board, note);
  return deliveries.map(({ question, ruling, listener }) => {
    const { deliver, why } = deliveryRule(board, note, listener, concerned, ruling?.verdict.deliver ?? false);
    if (deliver) note.to.push(listener.id);
    return { ...byRule(question, { deliver }, why, ruling), agent: listener.label };
  });
}

export async function weighPost(judge: Judge, board: Board, offer: Offer): Promise<Weighed> {
  const { run, post, author } = offer;
  const from = author?.label ?? 'user';
  const text = post.said ? clip(post.text, saidLength) : post.text;
  const recent = board.notes.slice(-notesSearched);
  if (post.kind === null && isEcho(recent, text, author)) return { ledger: [] };
  const standing = recent.filter((note) => board.stands(note));
  const settles = settlement(board, text, author);
  const hearing = await hear(judge, offer, text, settles ? [] : candidatesFor(standing, text), Boolean(settles));
  const { publishing, relations } = hearing;
  const ledgerOf = (note: number | undefined, ...lines: LedgerLine[]): LedgerLine[] =>
    [...linesOf(publishing), ...lines].map((line) => ({ agent: from, ...line, post: post.key, note }));

  const kind = post.kind ?? publishing.ruling?.verdict.kind ?? 'finding';
  if (kind === 'none') return { ledger: ledgerOf(undefined) };
  const twin = standing.findLast((note) => isDuplicate(note.text, text));
  const { supported, replaced, disputed } = bearing(hearing, kind, twin);
  const supports = supported.filter(({ agent }) => agent !== author?.id).map(({ id }) => id);
  const entry: BoardEntry = { key: post.key, from, supports };
  const related = relations.flatMap((one) => linesOf(one).map((line) => ({ ...line, earlier: one.note.id })));
  const corrects = settles ?? replaced ?? disputed;
  const refusal = post.said && !corrects && publishingRule(board, post, author, twin);
  if (refusal)
    return { entry, ledger: ledgerOf(undefined, byRule(publishing.question, { kind: 'none' }, refusal), ...related) };

  const loser = settles?.holds ? settles.notes.find((side) => side !== settles.holds) : undefined;
  const note: Note = {
    id: board.notes.length + 1,
    run,
    from,
    agent: author?.id ?? null,
    kind: settles || replaced ? 'correction' : disputed ? 'dispute' : kind,
    text,
    at: new Date().toISOString(),
    replaces: replaced?.id ?? loser ?? null,
    disputes: disputed?.id ?? null,
    origin: post.said ? (post.kind ? 'marked' : 'judged') : 'posted',
    to: [],
    settles,
  };
  return { entry: { ...entry, note }, ledger: ledgerOf(note.id, ...related, ...address(board, note, hearing)) };
}
