import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { expect, test } from 'vitest';
import { serveHttp } from '../../lib/util/mcp-http.ts';

/** A server whose one tool never answers. `started` gives the call's signal. */
async function hangingServer() {
  let onStart: (signal: AbortSignal) => void;
  const started = new Promise<AbortSignal>((resolve) => (onStart = resolve));
  const { url, token } = await serveHttp(() => {
    const server = new McpServer({ name: 'mu', version: '0' });
    server.registerTool('hang', {}, ({ signal }) => new Promise(() => onStart(signal)));
    return server;
  });
  const usual = {
    Authorization: `Bearer ${token}`,
    Accept: 'application/json, text/event-stream',
    'Content-Type': 'application/json',
  };
  const post = (body, headers = {}) => fetch(url, { method: 'POST', headers: { ...usual, ...headers }, body });
  return { post, started };
}

const call = JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'tools/call', params: { name: 'hang' } });
const aborted = (signal) => signal.aborted || once(signal, 'abort').then(() => true);

test('the headers come before the answer, and hanging up aborts the call', async () => {
  const { post, started } = await hangingServer();
  const response = await post(call);
  const signal = await started;
  expect([response.status, signal.aborted]).toEqual([200, false]);
  await response.body.cancel();
  expect(await aborted(signal)).toBe(true);
});

test('a cancellation in a second request aborts the call', async () => {
  const { post, started } = await hangingServer();
  const response = await post(call);
  const signal = await started;
  await post(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 7 } }));
  expect(await aborted(signal)).toBe(true);
  expect(await response.text()).not.toContain('"result"');
});

test.each([
  ['a wrong token', call, { Authorization: 'Bearer wrong' }, 401],
  ['a web page', call, { Origin: 'http://page.example' }, 403],
  ['a body that is not JSON', '{', {}, 400],
])('%s is refused', async (_, body, headers, status) => {
  const { post } = await hangingServer();
  expect((await post(body, headers)).status).toBe(status);
});
