import { createReadStream, fstatSync, realpathSync, statSync } from 'node:fs';
import limits from '../../config/limits.json' with { type: 'json' };
import { decodeText } from '../config/user-file.ts';
import type { Image } from '../store/images.ts';
import { hasCode, MuError, messageOf } from '../util/errors.ts';
import type { StartOptions } from '../workflows/request.ts';
import { remark } from './output.ts';
import { remoteCaller } from './remote/caller.ts';

let stdinTaken = false;

/** Stdin, with a hint at a terminal, where a command that waits for input would seem to hang. */
export function stdin(): NodeJS.ReadStream {
  if (process.stdin.isTTY) remark('Reading what you type; Ctrl-D ends it.');
  return process.stdin;
}

const nameOf = (path: string): string => (path === '-' ? 'stdin' : path);

/** A file or, for `-`, stdin. An endless pipe is refused when it passes the limit. */
async function readBytes(path: string): Promise<Buffer> {
  const name = nameOf(path);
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
  return Buffer.concat(chunks);
}

export async function readInput(path: string): Promise<string> {
  const sent = remoteCaller()?.inputs.get(path);
  return typeof sent === 'string' ? sent : decodeText(await readBytes(path), nameOf(path));
}

/** The formats that all the providers take, by their first bytes in hex. */
const imageFormats = { png: /^89504e47/, jpeg: /^ffd8ff/, gif: /^474946383[79]61/, webp: /^52494646.{8}57454250/ };

export async function readTextOrImage(path: string): Promise<string | Image> {
  const sent = remoteCaller()?.inputs.get(path);
  if (sent !== undefined) return sent;
  const bytes = await readBytes(path);
  const [format] = Object.entries(imageFormats).find(([, start]) => start.test(bytes.toString('hex', 0, 12))) ?? [];
  if (!format) return decodeText(bytes, nameOf(path));
  const hash = (await import('node:crypto')).createHash('sha256').update(bytes).digest('hex');
  return { file: `${hash.slice(0, 16)}.${format}`, base64: bytes.toString('base64') };
}

/** The files of `--context`. In the text, an image is a line that names it. */
export async function readContext(paths: string[] = []): Promise<Required<Pick<StartOptions, 'context' | 'images'>>> {
  const contents = await Promise.all(paths.map(readTextOrImage));
  const textOf = (content: string | Image = ''): string =>
    typeof content === 'string' ? content : `An image, attached to this message as ${content.file}`;
  return {
    context: paths.map((path, index) => ({ name: nameOf(path), text: textOf(contents[index]) })),
    images: contents.filter((content) => typeof content !== 'string'),
  };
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
