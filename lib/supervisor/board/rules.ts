// What holds on a board whichever judge decides.
import { type Board, type Note, type Post, verifierPart } from '../../store/board.ts';
import { parseHolds } from '../../util/marked-lines.ts';

export interface Listener {
  id: number;
  part: string;
  label: string;
  angle: string;
  recent: string;
  files: string[];
  finished: boolean;
}

const publishedPerBee = 12;
const receivedPerBee = 10;

/** Corrections, disputes and what came by `mu post` are outside the caps. */
function isCapped({ origin, kind }: Note): boolean {
  return origin !== 'posted' && kind !== 'correction' && kind !== 'dispute';
}

/** The open dispute that a `HOLDS:` line settles. "Neither" means the one that its author knows of. */
export function settlement(board: Board, text: string, author: Listener | null): Note['settles'] {
  const said = parseHolds(text);
  if (!said) return undefined;
  const open = board.disputes.filter(
    ({ settled, notes }) => !settled && (said.holds === null || notes.includes(said.holds)),
  );
  const sentFor = open.find(({ notes }) => author?.part === verifierPart(notes));
  const knows = (note: Note | undefined): boolean =>
    !author || note?.agent === author.id || !!note?.to.includes(author.id);
  const dispute = sentFor ?? open.findLast(({ notes }) => said.holds !== null || knows(board.note(notes[1])));
  return dispute && { notes: dispute.notes, holds: said.holds };
}

/** Why something that a bee said stays off the board, if it does. Chatter cannot use up the marked lines' share. */
export function publishingRule(board: Board, post: Post, author: Listener | null, twin?: Note): string | undefined {
  if (twin) return `it repeats note ${twin.id}`;
  const own = board.notes.filter((note) => note.agent === author?.id && isCapped(note));
  const counted = post.kind ? own.filter(({ origin }) => origin === 'marked') : own;
  return counted.length >= publishedPerBee ? `its author has published ${publishedPerBee} notes` : undefined;
}

/** The agents that wrote or heard what this note corrects, disputes or settles. */
export function concernedBy(board: Board, note: Note): Set<number | null> {
  const settledByIt = board.disputes.filter(({ settled, notes }) => !settled && notes.includes(note.replaces ?? 0));
  const ids = [
    note.replaces,
    note.disputes,
    ...(note.settles?.notes ?? []),
    ...settledByIt.flatMap(({ notes }) => notes),
  ];
  const earlier = ids.flatMap((id) => board.note(id ?? 0) ?? []);
  return new Set(earlier.flatMap(({ agent, to }) => [agent, ...to]));
}

export function deliveryRule(
  board: Board,
  note: Note,
  listener: Listener,
  concerned: Set<number | null>,
  relevant: boolean,
): { deliver: boolean; why: string } {
  if (listener.finished) return { deliver: false, why: 'it has finished' };
  if (concerned.has(listener.id)) return { deliver: true, why: 'it wrote or heard the note in question' };
  if (note.kind === 'decision') return { deliver: true, why: 'decisions go to everyone' };
  if (!relevant) return { deliver: false, why: 'it heard neither side' };
  const full =
    isCapped(note) &&
    board.notes.filter((one) => one.to.includes(listener.id) && isCapped(one)).length >= receivedPerBee;
  return { deliver: !full, why: `it has received ${receivedPerBee} notes` };
}
