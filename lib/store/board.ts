import { existsSync } from 'node:fs';
import type { Case, Decision, NoteKind, Ruling } from '../judge/decisions.ts';
import { appendLines, LogReader } from '../util/json-lines.ts';
import type { MarkedKind } from '../util/marked-lines.ts';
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

export interface Note {
  id: number;
  run: string;
  from: string;
  /** The author's id, or null for a person. */
  agent: number | null;
  kind: NoteKind;
  text: string;
  at: string;
  replaces: number | null;
  disputes: number | null;
  /** Whether it came by `mu post`, as a marked line, or was picked by the judge. */
  origin: 'posted' | 'marked' | 'judged';
  /** The agents that it was sent to. */
  to: number[];
  /** For a `HOLDS:` line: the disputed notes, and the one that is right. */
  settles?: { notes: [number, number]; holds: number | null };
}

/** One line of the board's log, and all that one post did. A duplicate adds support and no note. */
export interface BoardEntry {
  key: string;
  from: string;
  note?: Note;
  supports?: number[];
}

export interface LedgerLine {
  at: string;
  decision: Decision;
  input: object;
  verdict: object;
  confidence: number;
  judge: string;
  ms: number;
  why: string;
  fallback?: string;
  /** What it was about: a post's key, the notes concerned, and the agent that spoke, received or was routed. */
  post?: string;
  note?: number;
  earlier?: number;
  agent?: string;
  /** The judge's verdict, where a rule of the board decided otherwise. */
  overruled?: { judge: string; verdict: object };
}

export function ledgerLine({ decision, input }: Case, ruling: Ruling): LedgerLine {
  return { at: new Date().toISOString(), decision, input, ...ruling };
}

export const isBoardClosed = (run: string): boolean => existsSync(runPaths(run).closed);
export const boardReader = (run: string): LogReader<BoardEntry> => new LogReader(runPaths(run).notes);
export const addToBoard = (run: string, entry: BoardEntry): void => void appendLines(runPaths(run).notes, [entry]);
export const ledgerReader = (run: string): LogReader<LedgerLine> => new LogReader(runPaths(run).ledger);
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
