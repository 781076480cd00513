import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** The status that refuses a request, if any does. A web page can reach loopback, but must name its origin. */
function refusal({ headers, method }: IncomingMessage, token: string, origin: string): number | undefined {
  if (headers.origin !== undefined && headers.origin !== origin) return 403;
  if (!timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) return 401;
  return method === 'POST' ? undefined : 405;
}

/** Opens an MCP endpoint on loopback. `serve` gets only the posts that carry its token. */
export async function serveLoopback(serve: RequestListener): Promise<{ url: string; token: string }> {
  const token = randomBytes(32).toString('base64url');
  const http = createServer({ requestTimeout: 0 }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  http.on('request', (request, response) => {
    const status = refusal(request, token, origin);
    if (!status) return serve(request, response);
    response.writeHead(status, status === 401 ? { 'WWW-Authenticate': 'Bearer' } : { Allow: 'POST' }).end();
  });
  return { url: `${origin}/mcp`, token };
}
