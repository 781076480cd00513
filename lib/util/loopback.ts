import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Post {
  request: IncomingMessage;
  response: ServerResponse;
  message: { id?: number | string; method?: string; params?: Record<string, unknown> };
  /** Aborts when the client hangs up or cancels the request. */
  signal: AbortSignal;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** The status that refuses a request, if any does. A web page can reach loopback, but must name its origin. */
function refusal({ headers, method }: IncomingMessage, token: string, origin: string): number | undefined {
  if (headers.origin !== undefined && headers.origin !== origin) return 403;
  if (!timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) return 401;
  return method === 'POST' ? undefined : 405;
}

/** Opens an MCP endpoint on loopback. `serve` gets only the posts that carry its token. */
export async function serveLoopback(serve: (post: Post) => Promise<void>): Promise<{ url: string; token: string }> {
  const token = randomBytes(32).toString('base64url');
  const http = createServer({ requestTimeout: 0 }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  // Most clients cancel with a post of its own, and leave the first one open.
  const running = new Map<unknown, AbortController>();
  async function receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const call = new AbortController();
    response.on('close', () => call.abort());
    const message = (await json(request).catch(() => null)) as Post['message'] | null;
    if (!message) return void response.writeHead(400).end();
    if (message.method === 'notifications/cancelled') running.get(message.params?.requestId)?.abort();
    if (message.method === 'tools/call') running.set(message.id, call);
    response.on('close', () => running.get(message.id) === call && running.delete(message.id));
    await serve({ request, response, message, signal: call.signal });
  }
  http.on('request', (request, response) => {
    const status = refusal(request, token, origin);
    if (!status) return void receive(request, response).catch(() => response.destroy());
    response.writeHead(status, status === 401 ? { 'WWW-Authenticate': 'Bearer' } : { Allow: 'POST' }).end();
  });
  return { url: `${origin}/mcp`, token };
}
