import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { ZodMiniType } from 'zod/mini';
import { unlessMissing } from './files.ts';

const newline = 10;
const chunkBytes = 1 << 20;

/** Appends as the file's only writer. A line that a killed predecessor left torn is closed first. */
export function appendLines(path: string, values: readonly unknown[]): number {
  if (values.length === 0) return 0;
  const file = openSync(path, 'a+');
  try {
    const { size } = fstatSync(file);
    const last = Buffer.of(newline);
    if (size > 0) readSync(file, last, 0, 1, size - 1);
    const text = (last[0] === newline ? '' : '\n') + values.map((value) => `${JSON.stringify(value)}\n`).join('');
    appendFileSync(file, text);
    return size + Buffer.byteLength(text);
  } finally {
    closeSync(file);
  }
}

function* parseWholeLines<T>(text: string, schema: ZodMiniType<T>): Generator<T> {
  for (const line of text.split('\n')) {
    try {
      if (line.startsWith('{')) yield schema.parse(JSON.parse(line));
    } catch {
      // A torn or damaged line.
    }
  }
}

/** Reads a growing log of JSON objects: each `read` gives what has been added since the one before. */
export class LogReader<T> {
  readonly #path: string;
  readonly #tailBytes: number;
  readonly #schema: ZodMiniType<T>;
  #offset: number | undefined;
  #inode: number | undefined;

  /** With `tailBytes`, only so much of what is already there is read. */
  constructor(path: string, schema: ZodMiniType<T>, tailBytes = Number.POSITIVE_INFINITY) {
    this.#schema = schema;
    this.#path = path;
    this.#tailBytes = tailBytes;
  }

  *read(): Generator<T> {
    const file = unlessMissing(() => openSync(this.#path, 'r'));
    if (file === undefined) return;
    try {
      const { size, ino } = fstatSync(file);
      if (this.#offset === undefined || ino !== this.#inode) this.#offset = Math.max(0, size - this.#tailBytes);
      this.#inode = ino;
      for (let wanted = chunkBytes; this.#offset < size; ) {
        const chunk = Buffer.allocUnsafe(Math.min(wanted, size - this.#offset));
        const length = chunk.subarray(0, readSync(file, chunk, 0, chunk.length, this.#offset)).lastIndexOf(newline) + 1;
        if (length === 0 && this.#offset + chunk.length >= size) return;
        if (length === 0) wanted *= 2;
        this.#offset += length;
        yield* parseWholeLines(chunk.toString('utf8', 0, length), this.#schema);
      }
    } finally {
      closeSync(file);
    }
  }
}

export function readLines<T>(path: string, schema: ZodMiniType<T>, tailBytes?: number): T[] {
  return [...new LogReader(path, schema, tailBytes).read()];
}
