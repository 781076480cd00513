import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** The status that refuses a request, if any does. A web page can reach loopback, but must name its origin. */
function refusal({ headers, method }: IncomingMessage, token: string, origin: string): number | undefined {
  if (headers.origin !== undefined && headers.origin !== origin) return 403;
  if (!timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) return 401;
  return method === 'POST' ? undefined : 405;
}

/** Serves tools over Streamable HTTP on loopback. It keeps no sessions: each request gets a server of its own. */
export async function serveHttp(createTools: () => McpServer): Promise<{ url: string; token: string }> {
  const token = randomBytes(32).toString('base64url');
  const http = createServer({ requestTimeout: 0 }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  http.on('request', async (request, response) => {
    const status = refusal(request, token, origin);
    if (status)
      return void response
        .writeHead(status, status === 401 ? { 'WWW-Authenticate': 'Bearer' } : { Allow: 'POST' })
        .end();
    const tools = createTools();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.on('close', () => void tools.close());
    await tools.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { url: `${origin}/mcp`, token };
}
