/** Cuts a stream into lines at \n alone (readline also cuts at U+2028). What exceeds `maxLength` is dropped. */
export class LineSplitter {
  readonly #maxLength: number;
  #partial = '';

  constructor(maxLength = Number.POSITIVE_INFINITY) {
    this.#maxLength = maxLength;
  }

  push(chunk: string): string[] {
    const lines = chunk.split('\n');
    lines[0] = this.#partial.length < this.#maxLength ? this.#partial + lines[0] : this.#partial;
    this.#partial = lines.pop() ?? '';
    return lines;
  }

  /** The last line, if it had no newline. */
  flush(): string[] {
    return this.#partial ? this.push('\n') : [];
  }
}
