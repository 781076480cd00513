import type { Readable } from 'node:stream';

/** Reads no faster than it is consumed, and drops a line longer than `maxBytes`, so memory stays bounded. */
export async function* linesOf(stream: Readable, maxBytes: number): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (let chunk of stream as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
      if (size + end <= maxBytes) yield Buffer.concat([...parts, chunk.subarray(0, end)]).toString();
      [parts, size, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    size += chunk.length;
    if (size > maxBytes) parts = [];
    else parts.push(chunk);
  }
}
