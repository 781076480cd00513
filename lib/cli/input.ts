import { createReadStream, fstatSync, realpathSync, statSync } from 'node:fs';
import limits from '../../config/limits.json' with { type: 'json' };
import { decodeText } from '../config/user-file.ts';
import { hasCode, MuError, messageOf } from '../util/errors.ts';
import { remark } from './output.ts';
import { remoteCaller } from './remote/caller.ts';

let stdinTaken = false;

/** Stdin, with a hint at a terminal, where a command that waits for input would seem to hang. */
export function stdin(): NodeJS.ReadStream {
  if (process.stdin.isTTY) remark('Reading what you type; Ctrl-D ends it.');
  return process.stdin;
}

/** The text of a file or, for `-`, of stdin. An endless pipe is refused when it passes the limit. */
export async function readInput(path: string): Promise<string> {
  const sent = remoteCaller()?.inputs.get(path);
  if (sent !== undefined) return sent;
  const name = path === '-' ? 'stdin' : path;
  if (path === '-' && stdinTaken)
    throw new MuError('usage', 'stdin can be read only once; give one of the two as a file.');
  stdinTaken ||= path === '-';
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of path === '-' ? stdin() : createReadStream(path)) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > limits.briefBytes) break;
    }
  } catch (error) {
    const cause = hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error);
    throw new MuError('usage', `Cannot read ${name} (${cause}); check its path.`);
  }
  if (bytes > limits.briefBytes)
    throw new MuError('usage', `${name} exceeds ${limits.briefBytes >> 20} MiB; pass the part that matters.`);
  return decodeText(Buffer.concat(chunks), name);
}

/** Stdin is never read unasked, since a shell loop may be using it. A person who pipes text in must hear of that. */
export function warnOfUnreadPipe(): void {
  if (!stdinTaken && !remoteCaller() && process.stderr.isTTY && fstatSync(0).isFIFO())
    remark('The pipe is not read; `--context -` adds it to the brief.');
}

/** Words as typed, or stdin for a lone `-`. */
export async function wordsOrStdin(words: string[]): Promise<string> {
  return words.length === 1 && words[0] === '-' ? readInput('-') : words.join(' ');
}

export function realFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new MuError('usage', `${path} is not a folder; name one that exists.`);
}
