// The runner answers MCP itself: the SDK's server would cost every bee a process, or every runner its loading time.
import * as z from 'zod/mini';
import manifest from '../../../package.json' with { type: 'json' };
import type { McpServer } from '../../backends/session.ts';
import { messageOf } from '../../util/errors.ts';
import { type Post, serveLoopback } from '../../util/loopback.ts';
import { bridgeCommand } from '../tool-server.ts';
import { Browser, serverName } from './browser.ts';
import { browserTools } from './tools.ts';

function resultOf({ method, params }: Post['message'], browser: Browser, signal: AbortSignal): object | undefined {
  switch (method) {
    case 'initialize': {
      const serverInfo = { name: serverName, version: manifest.version };
      return { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo };
    }
    case 'ping':
      return {};
    case 'tools/list':
      return {
        tools: [...browserTools].map(([name, { description, input }]) => {
          return { name, description, inputSchema: z.toJSONSchema(input, { target: 'draft-7' }) };
        }),
      };
    case 'tools/call':
      return browser
        .use(String(params?.name), params?.arguments ?? {}, signal)
        .catch((error) => ({ content: [{ type: 'text', text: messageOf(error) }], isError: true }));
  }
}

async function answer({ response, message, signal }: Post, browser: Browser): Promise<void> {
  if (message.id === undefined) return void response.writeHead(202).end();
  // Clients wait only a minute for the headers, and a question can take longer.
  response.writeHead(200, { 'Content-Type': 'text/event-stream' }).flushHeaders();
  const result = await resultOf(message, browser, signal);
  if (signal.aborted) return void response.end();
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  response.end(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', id: message.id, ...outcome })}\n\n`);
}

export async function serveBrowser(...args: ConstructorParameters<typeof Browser>): Promise<McpServer> {
  const browser = new Browser(...args);
  const address = await serveLoopback((post) => answer(post, browser));
  return { name: serverName, ...address, stdio: bridgeCommand };
}
