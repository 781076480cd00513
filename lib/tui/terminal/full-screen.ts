import { PassThrough } from 'node:stream';
import blessed from 'blessed';
import { type Cell, toCells } from '../widgets/cells.ts';

type Row = [attributes: number, text: string][] & { dirty: boolean };

/** What blessed's published types leave out. */
interface Buffered {
  lines: Row[];
  dattr: number;
  tput: object;
  attrCode(code: string, current: number, fallback: number): number;
}

/** blessed has no dim. This grey reads on dark and on light backgrounds. */
const dim = '38;5;244';

/**
 * The whole terminal, as lines. blessed takes it over, restores it on any exit, and sends only the cells that changed.
 * Text goes straight into its cells, so none is ever parsed for tags.
 */
export class FullScreen {
  readonly #screen: blessed.Widgets.Screen & Buffered;
  #shown: string[] = [];

  constructor() {
    // blessed misreads many terminfo entries, and every terminal in use understands xterm's. Keys are `readKeys`' job.
    const options = { terminal: 'xterm', extended: false, input: new PassThrough(), output: process.stdout };
    this.#screen = blessed.screen({ program: blessed.program(options), forceUnicode: true }) as never;
    Object.assign(this.#screen.tput, { colors: 256, brokenACS: true });
    this.#screen.on('resize', () => (this.#shown = []));
  }

  get width(): number {
    return this.#screen.cols;
  }

  get height(): number {
    return this.#screen.rows;
  }

  show(lines: string[]): void {
    for (const [y, row] of this.#screen.lines.entries())
      if (lines[y] !== this.#shown[y]) this.#fill(row, toCells(lines[y] ?? ''));
    this.#shown = lines;
    this.#screen.draw(0, this.#screen.lines.length - 1);
    this.#screen.program.flush();
  }

  ring(): void {
    this.#screen.program.bell();
  }

  close(): void {
    this.#screen.destroy();
  }

  #fill(row: Row, cells: Cell[]): void {
    const { dattr } = this.#screen;
    let [x, attributes] = [0, dattr];
    for (const [index, { text, width, style }] of cells.entries()) {
      if (x + width > row.length) break;
      if (style !== cells[index - 1]?.style)
        attributes = this.#screen.attrCode(
          `\x1b[${style.map((code) => (code === 2 ? dim : code)).join(';')}m`,
          dattr,
          dattr,
        );
      // Terminals disagree on the width of emoji, so a wide character clears its two cells and then sets the column.
      const parts = width === 1 ? [text] : [`\x1b[2X${text}\x1b[${x + 2}G`, '\x1b[C'];
      for (const part of parts) row[x++] = [attributes, part];
    }
    while (x < row.length) row[x++] = [dattr, ' '];
    row.dirty = true;
  }
}
