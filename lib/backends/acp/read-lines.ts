import type { Readable } from 'node:stream';

const headBytes = 200;

/** Reads no faster than it is consumed. To bound memory, a line over `maxBytes` is dropped, and only its start told. */
export async function* linesOf(
  stream: Readable,
  maxBytes: number,
  onDropped?: (head: string) => void,
): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (let chunk of stream as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
      if (size + end <= maxBytes) yield Buffer.concat([...parts, chunk.subarray(0, end)]).toString();
      else onDropped?.(Buffer.concat([...parts, chunk], headBytes).toString());
      [parts, size, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    size += chunk.length;
    parts.push(chunk);
    if (size > maxBytes) parts = [Buffer.concat(parts, headBytes)];
  }
}
