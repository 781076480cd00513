import { SerializeAddon } from '@xterm/addon-serialize';
import xterm from '@xterm/headless';

export interface Size {
  columns: number;
  rows: number;
}

const scrollback = 500;
const backlogLimit = 1 << 18;

/** What a command's terminal shows. */
export class Screen {
  readonly #terminal: xterm.Terminal;
  readonly #serializer = new SerializeAddon();
  #backlog = '';
  #parsing: Promise<void> | undefined;

  /** `onReply` gets the terminal's answers to questions such as "where is the cursor?". */
  constructor({ columns, rows }: Size, onReply: (data: string) => void) {
    this.#terminal = new xterm.Terminal({ cols: columns, rows, scrollback, allowProposedApi: true, logLevel: 'off' });
    this.#terminal.loadAddon(this.#serializer);
    this.#terminal.onData(onReply);
  }

  /** Of a flood, only the end is parsed: the rest would scroll away. */
  write(data: string): void {
    this.#backlog += data;
    if (this.#backlog.length > 2 * backlogLimit) this.#backlog = this.#backlog.slice(-backlogLimit);
    this.#parsing ??= this.#parse();
  }

  async #parse(): Promise<void> {
    while (this.#backlog) {
      const data = this.#backlog;
      this.#backlog = '';
      await new Promise<void>((resolve) => this.#terminal.write(data, resolve));
    }
    this.#parsing = undefined;
  }

  resize({ columns, rows }: Size): void {
    this.#terminal.resize(columns, rows);
  }

  get takesBracketedPaste(): boolean {
    return this.#terminal.modes.bracketedPasteMode;
  }

  /** Escape sequences that bring an empty terminal to this state, up to the last `write`. */
  picture(): Promise<string> {
    const data = this.#backlog;
    this.#backlog = '';
    return new Promise((resolve) => this.#terminal.write(data, () => resolve(this.#serializer.serialize())));
  }

  async lastLines(count: number): Promise<string> {
    await this.#parsing;
    const buffer = this.#terminal.buffer.active;
    let text = '';
    for (let row = 0; row < buffer.length; row++) {
      const wraps = buffer.getLine(row + 1)?.isWrapped;
      text += `${buffer.getLine(row)?.translateToString(!wraps) ?? ''}${wraps ? '' : '\n'}`;
    }
    return text.trimEnd().split('\n').slice(-count).join('\n').replace(/^\n+/, '');
  }
}
