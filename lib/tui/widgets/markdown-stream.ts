import type { Token } from 'marked';
import { plain } from '../../util/plain.ts';
import { parseMarkdown } from './markdown.ts';

/** The open block is parsed and drawn again with each word, so a longer one is made final in parts. */
const longestOpen = 4000;

/** Cuts streamed Markdown into blocks that can no longer change, and one that is still open. */
export class MarkdownStream {
  /** Gets the blocks that are final. `joins` is set if the first continues the block before it. */
  readonly #onFinal: (tokens: Token[], joins: boolean) => void;
  #source = '';
  #joins = false;

  constructor(onFinal: (tokens: Token[], joins: boolean) => void) {
    this.#onFinal = onFinal;
  }

  push(text: string): void {
    for (let at = 0; at < text.length; at += longestOpen) {
      this.#source += plain(text.slice(at, at + longestOpen));
      if (this.#source.length > longestOpen) this.open();
    }
  }

  /** Hands on the blocks that are final, and gives the open one. */
  open(): { tokens: Token[]; joins: boolean } {
    const tokens = parseMarkdown(this.#source);
    const last = tokens.findLastIndex(({ type }) => type !== 'space');
    const rest = tokens.slice(Math.max(last, 0));
    // The parser may normalise white space, so the open block is found by counting lines.
    const lines = rest.reduce((count, { raw }) => count + raw.split('\n').length - 1, 1);
    if (last > 0) this.#finish(tokens.slice(0, last), this.#source.split('\n').slice(-lines).join('\n'), false);
    if (this.#source.length <= longestOpen) return { tokens: rest, joins: this.#joins };
    const source = this.#source;
    const fence = /^ *(`{3,}|~{3,})/.exec(source)?.[1];
    const line = source.lastIndexOf('\n', source.trimEnd().length - 1);
    const cut = line > longestOpen / 2 ? line : source.length;
    this.#finish(parseMarkdown(source.slice(0, cut)), (fence ? `${fence}\n` : '') + source.slice(cut + 1), true);
    return this.open();
  }

  end(): void {
    if (this.#source) this.#finish(parseMarkdown(this.#source), '', false);
  }

  #finish(tokens: Token[], rest: string, joins: boolean): void {
    this.#onFinal(tokens, this.#joins);
    [this.#source, this.#joins] = [rest, joins];
  }
}
