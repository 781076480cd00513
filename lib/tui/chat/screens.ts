// The two ways to put a chat on a terminal.

import { LiveRegion } from '../terminal/live-region.ts';
import { terminalSize } from '../terminal/size.ts';
import { widthOf } from '../widgets/cells.ts';
import type { BottomRows } from './bottom-rows.ts';
import { type Entry, paint } from './log.ts';

const { stdout } = process;

export interface Screen {
  /** `entries` are new and permanent, and `open` is what follows them for now. */
  draw(entries: Entry[], open: Entry, bottom: BottomRows): void;
  scroll?(pages: number): void;
  /** Gives the terminal back, until the next `draw`. */
  release(entries: Entry[]): void;
}

const blank = (count: number): string[] => Array(Math.max(0, count)).fill('');

function drawFilled(
  region: LiveRegion,
  permanent: string[],
  top: string[],
  bottom: BottomRows,
  height: number,
): number {
  const above = [...top, ...blank(height - top.length - bottom.rows.length)];
  region.draw(permanent, [...above, ...bottom.rows], { ...bottom.cursor, row: above.length + bottom.cursor.row });
  return above.length + bottom.rows.length;
}

/** The log goes to the terminal's own scrollback. Blank rows keep the input at the bottom until the log fills them. */
export class InlineScreen implements Screen {
  readonly #region = new LiveRegion(stdout);
  /** How many rows of the screen are above the live ones. */
  #permanentRows = 0;
  /** How many rows have scrolled off the screen's top. */
  #scrolledRows = 0;
  #height = 0;
  #bottom: string[] = [];

  draw(entries: Entry[], open: Entry, bottom: BottomRows): void {
    const { width, height } = terminalSize();
    const permanent = entries.flatMap((entry) => entry(width));
    const above = this.#rowsAbove(width, height) + permanent.length;
    const used = drawFilled(this.#region, permanent, open(width), bottom, height - above);
    const all = this.#permanentRows + this.#scrolledRows + permanent.length;
    this.#permanentRows = Math.max(0, height - used);
    [this.#scrolledRows, this.#height, this.#bottom] = [all - this.#permanentRows, height, bottom.rows];
  }

  /** A taller terminal has brought rows back from the scrollback. A narrower one has wrapped the bottom rows, which pushes some out. */
  #rowsAbove(width: number, height: number): number {
    const returned = Math.min(this.#scrolledRows, Math.max(0, height - this.#height));
    const lost = this.#bottom.reduce((sum, row) => sum + Math.max(0, Math.ceil(widthOf(row) / width) - 1), 0);
    return Math.max(0, this.#permanentRows + returned - lost);
  }

  release(entries: Entry[]): void {
    const permanent = entries.flatMap((entry) => entry(terminalSize().width));
    this.#region.draw(permanent, []);
    this.#permanentRows += permanent.length;
  }
}

const entriesKept = 10_000;

/** The log is laid out anew for each width, and only as far back as is shown. */
export class AlternateScreen implements Screen {
  #region: LiveRegion | undefined;
  #size = '';
  #log: { entry: Entry; rows?: string[] }[] = [];
  /** How many rows lie below the last one shown. */
  #scrolledBack = 0;

  draw(entries: Entry[], open: Entry, bottom: BottomRows): void {
    const { width, height } = terminalSize();
    const region = this.#regionFor(`${width}x${height}`);
    this.#keep(entries);
    const room = Math.max(0, height - bottom.rows.length);
    // While the user reads further up, new rows must not move the text.
    if (this.#scrolledBack > 0) this.#scrolledBack += entries.flatMap((entry) => entry(width)).length;
    const pieces = this.#scrolledBack > 0 ? [] : [open(width)];
    for (let index = this.#log.length, count = 0; count < room + this.#scrolledBack; ) {
      const piece = this.#log[--index];
      if (!piece) break;
      piece.rows ??= piece.entry(width);
      pieces.push(piece.rows);
      count += piece.rows.length;
    }
    const rows = pieces.reverse().flat();
    this.#scrolledBack = Math.max(0, Math.min(this.#scrolledBack, rows.length - room));
    const end = rows.length - this.#scrolledBack;
    const below = this.#scrolledBack > 0 ? paint('inverse', ` ↓ ${this.#scrolledBack} more rows · PgDn `) : '';
    const shown = rows.slice(Math.max(0, end - room), end);
    drawFilled(region, [], shown, { ...bottom, rows: bottom.rows.with(0, below) }, height);
  }

  scroll(pages: number): void {
    this.#scrolledBack = Math.max(0, this.#scrolledBack + pages * Math.ceil(terminalSize().height / 2));
  }

  release(entries: Entry[]): void {
    this.#keep(entries);
    if (this.#region) this.#leave();
  }

  readonly #leave = (): void => {
    process.off('exit', this.#leave);
    stdout.write('\x1b[?1049l');
    this.#region = undefined;
  };

  #keep(entries: Entry[]): void {
    if (entries.length > 0) this.#log = [...this.#log, ...entries.map((entry) => ({ entry }))].slice(-entriesKept);
  }

  #regionFor(size: string): LiveRegion {
    if (this.#region && size === this.#size) return this.#region;
    if (!this.#region) process.on('exit', this.#leave);
    stdout.write(`${this.#region ? '' : '\x1b[?1049h'}\x1b[H\x1b[2J`);
    for (const piece of this.#log) piece.rows = undefined;
    this.#size = size;
    this.#region = new LiveRegion(stdout);
    return this.#region;
  }
}
