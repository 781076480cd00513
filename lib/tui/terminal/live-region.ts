import type { WriteStream } from 'node:tty';
import { cut, rowUpdate, widthOf } from '../widgets/cells.ts';
import type { Cursor } from '../widgets/line-editor.ts';
import { terminalSize } from './size.ts';

const up = (count: number): string => (count > 0 ? `\x1b[${count}A` : '');

/** Rows that are redrawn in place, below a scrollback that only grows. Only rows that changed are sent. */
export class LiveRegion {
  readonly #stream: WriteStream;
  #shown: string[] = [''];
  #cursor: Cursor = { row: 0, column: 0 };
  #width: number;

  constructor(stream: WriteStream) {
    this.#stream = stream;
    this.#width = terminalSize(stream).width;
  }

  /** Adds `permanent` to the scrollback and shows `live` below it. Without `cursor`, it rests under the last row. */
  draw(permanent: string[], live: string[], cursor?: Cursor): void {
    const { width: columns, height } = terminalSize(this.#stream);
    const wanted = cursor ? live : [...live, ''];
    const hidden = Math.max(0, wanted.length - height);
    const rows = wanted.slice(hidden).map((row) => cut(row, columns));
    const at = { row: Math.max(0, (cursor?.row ?? live.length) - hidden), column: cursor?.column ?? 0 };
    const kept = permanent.length === 0 && columns === this.#width ? this.#shown : [];
    if (JSON.stringify([kept, this.#cursor]) === JSON.stringify([rows, at])) return;
    // Erasing the screen from its first cell would make tmux copy it into the scrollback.
    const erase = kept.length === 0 || kept.length > rows.length ? '\x1b[2K\x1b[C\x1b[J\r' : '';
    const lines = [...permanent, ...rows.map((row, index) => (erase ? row : rowUpdate(kept[index] ?? '', row)))];
    const toCursor = `\r${up(rows.length - 1 - at.row)}${at.column > 0 ? `\x1b[${at.column}C` : ''}`;
    // Mode 2026 has the terminal show the frame at once.
    this.#stream.write(
      `\x1b[?2026h\r${up(this.#rowsAboveCursor())}${erase}${lines.join('\r\n')}${toCursor}\x1b[?2026l`,
    );
    [this.#shown, this.#cursor, this.#width] = [rows, at, columns];
  }

  /** A terminal that has become narrower has wrapped what was drawn. */
  #rowsAboveCursor(): number {
    const { width } = terminalSize(this.#stream);
    const above = this.#shown.slice(0, this.#cursor.row).map((row) => Math.ceil(widthOf(row) / width) || 1);
    return above.reduce((sum, count) => sum + count, Math.floor(this.#cursor.column / width));
  }
}
