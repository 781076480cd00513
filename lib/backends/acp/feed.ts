// opencode tells of its retries and of each request's tokens only through its own HTTP API.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import type { Layer } from '../preset.ts';
import { linesOf } from './lines.ts';

const maxEventBytes = 64 * 1024;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Ends with the agent's process. A session works without the feed, so its errors are dropped. */
export function followFeed({ url, auth }: NonNullable<Layer['feed']>, onEvent: (event: unknown) => void): void {
  const read = async (response: IncomingMessage): Promise<void> => {
    for await (const line of linesOf(response, maxEventBytes)) {
      if (line.startsWith('data:')) onEvent(JSON.parse(line.slice('data:'.length)));
    }
  };
  get(url, { auth, agent: false }, (response) => read(response).catch(() => {})).on('error', () => {});
}
