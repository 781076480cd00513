import { MuError } from '../util/errors.ts';

/** A fault in a file that the user wrote. */
export class FileError extends MuError {
  readonly line: number | null;
  /** The message without the file and line. */
  readonly problem: string;

  constructor(file: string, line: number | null, problem: string) {
    const sentence = /[.?]$/.test(problem) ? problem : `${problem}.`;
    super('usage', `${file}${line ? `:${line}` : ''}: ${sentence}`);
    this.line = line;
    this.problem = sentence;
  }
}

/** The text of a user's file, without its byte-order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    // Zero bytes are valid UTF-8, but mean a binary file or UTF-16.
    if (!bytes.includes(0)) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {}
  throw new FileError(file, null, 'this is not UTF-8 text; save the file as UTF-8, or convert it with iconv');
}
