import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CancelledNotificationSchema, isJSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';

type Tools = Pick<Server, 'connect' | 'close'>;

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** The status that refuses a request, if any does. A web page can reach loopback, but must name its origin. */
function refusal({ headers, method }: IncomingMessage, token: string, origin: string): number | undefined {
  if (headers.origin !== undefined && headers.origin !== origin) return 403;
  if (!timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) return 401;
  return method === 'POST' ? undefined : 405;
}

/** Serves MCP on loopback, to callers that have its token. It keeps no sessions: each request gets its own server. */
export async function serveHttp(createTools: () => Tools): Promise<{ url: string; token: string }> {
  const token = randomBytes(32).toString('base64url');
  const http = createServer({ requestTimeout: 0 }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  // Most clients cancel a call with a second request, which reaches another server than the call did.
  const running = new Map<unknown, Tools>();
  async function receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const message = await json(request).catch(() => null);
    const cancelled = CancelledNotificationSchema.safeParse(message).data?.params.requestId;
    if (cancelled !== undefined) await running.get(cancelled)?.close();
    const tools = createTools();
    const id = isJSONRPCRequest(message) && message.method === 'tools/call' ? message.id : undefined;
    if (id !== undefined) running.set(id, tools);
    response.on('close', () => {
      if (running.get(id) === tools) running.delete(id);
      void tools.close();
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await tools.connect(transport);
    await transport.handleRequest(request, response, message);
  }
  http.on('request', (request, response) => {
    const status = refusal(request, token, origin);
    if (!status) return void receive(request, response).catch(() => response.destroy());
    response.writeHead(status, status === 401 ? { 'WWW-Authenticate': 'Bearer' } : { Allow: 'POST' }).end();
  });
  return { url: `${origin}/mcp`, token };
}
