import { existsSync } from 'node:fs';
import * as z from 'zod/mini';
import type { Case, Ruling } from '../judge/decisions.ts';
import { appendLines, LogReader } from '../util/json-lines.ts';
import type { MarkedKind } from '../util/marked-lines.ts';
import { number, numberOrNull, numbers, text } from '../util/stored-fields.ts';
import { runPaths } from './paths.ts';

/** Something offered to the board. */
export interface Post {
  key: string;
  /** Null leaves it to the judge. */
  kind: MarkedKind | null;
  text: string;
  /** Whether a bee said it in passing. Only such posts are capped, or dropped as duplicates. */
  said: boolean;
}

export const noteSchema = z.object({
  id: number,
  run: text,
  from: text,
  /** The author's id, or null for a person. */
  agent: numberOrNull,
  kind: z.enum(['finding', 'dead_end', 'decision', 'blocker', 'correction', 'dispute']),
  text,
  at: text,
  replaces: numberOrNull,
  disputes: numberOrNull,
  /** Whether it came by `mu post`, as a marked line, or was picked by the judge. */
  origin: z.enum(['posted', 'marked', 'judged']),
  /** The agents that it was sent to. */
  to: numbers,
  /** For a `HOLDS:` line: the disputed notes, and the one that is right. */
  settles: z.optional(z.object({ notes: z.tuple([number, number]), holds: numberOrNull })),
});
export type Note = z.infer<typeof noteSchema>;

/** The part of the agent that is sent to settle a dispute. */
export const verifierPart = (notes: number[]): string => `verify:${notes.join(':')}`;

/** One line of the board's log, and all that one post did. A duplicate adds support and no note. */
const entrySchema = z.lazy(() =>
  z.object({ key: text, from: text, note: z.optional(noteSchema), supports: z.optional(numbers) }),
);
export type BoardEntry = z.infer<typeof entrySchema>;

const ledgerSchema = z.lazy(() => {
  const anyObject = z.custom<object>((value) => value instanceof Object);
  return z.object({
    at: text,
    decision: z.enum(['swarm.routing', 'swarm.patch', 'hive.publish', 'hive.deliver', 'hive.relate']),
    input: anyObject,
    verdict: anyObject,
    confidence: number,
    judge: text,
    ms: number,
    why: text,
    fallback: z.optional(text),
    /** What it was about: a post's key, the notes concerned, and the agent that spoke, received or was routed. */
    post: z.optional(text),
    note: z.optional(number),
    earlier: z.optional(number),
    agent: z.optional(text),
    /** The judge's verdict, where a rule of the board decided otherwise. */
    overruled: z.optional(z.object({ judge: text, verdict: anyObject })),
  });
});
export type LedgerLine = z.infer<typeof ledgerSchema>;

export function ledgerLine({ decision, input }: Case, ruling: Ruling): LedgerLine {
  return { at: new Date().toISOString(), decision, input, ...ruling };
}

export const isBoardClosed = (run: string): boolean => existsSync(runPaths(run).closed);
export const boardReader = (run: string): LogReader<BoardEntry> => new LogReader(runPaths(run).notes, entrySchema);
export const addToBoard = (run: string, entry: BoardEntry): void => void appendLines(runPaths(run).notes, [entry]);
export const ledgerReader = (run: string): LogReader<LedgerLine> => new LogReader(runPaths(run).ledger, ledgerSchema);
export const addToLedger = (run: string, lines: LedgerLine[]): void => void appendLines(runPaths(run).ledger, lines);

export interface Dispute {
  notes: [number, number];
  settled: boolean;
  holds: number | null;
}

/** What the entries of a board add up to. */
export class Board {
  /** In order: note N is at N - 1. */
  readonly notes: Note[] = [];
  readonly disputes: Dispute[] = [];
  readonly #fallen = new Set<number>();
  readonly #supporters = new Map<number, Set<string>>();

  static read(run: string): Board {
    const board = new Board();
    for (const entry of boardReader(run).read()) board.add(entry);
    return board;
  }

  add({ from, note, supports = [] }: BoardEntry): void {
    for (const id of supports) this.#supporters.set(id, (this.#supporters.get(id) ?? new Set<string>()).add(from));
    if (!note) return;
    this.notes.push(note);
    if (note.disputes !== null) this.disputes.push({ notes: [note.disputes, note.id], settled: false, holds: null });
    const losers = note.settles?.notes.filter((id) => id !== note.settles?.holds) ?? [];
    for (const id of note.replaces === null ? losers : [note.replaces]) this.#fell(id);
  }

  note(id: number): Note | undefined {
    return this.notes[id - 1];
  }

  stands({ id }: Pick<Note, 'id'>): boolean {
    return !this.#fallen.has(id);
  }

  standing(): Note[] {
    return this.notes.filter((note) => this.stands(note));
  }

  /** A note as users see it. */
  view(note: Note): Note & { supportedBy: string[] } {
    return { ...note, supportedBy: [...(this.#supporters.get(note.id) ?? [])] };
  }

  #fell(id: number): void {
    this.#fallen.add(id);
    for (const dispute of this.disputes.filter(({ notes }) => notes.includes(id))) {
      dispute.settled = true;
      dispute.holds = dispute.notes.find((other) => !this.#fallen.has(other)) ?? null;
    }
  }
}
