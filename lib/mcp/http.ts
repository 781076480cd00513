import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { serveLoopback } from '../util/loopback.ts';

/** Serves tools over Streamable HTTP on loopback. It keeps no sessions: each request gets a server of its own. */
export function serveHttp(createTools: () => McpServer): Promise<{ url: string; token: string }> {
  return serveLoopback(async ({ request, response, message, signal }) => {
    const tools = createTools();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    signal.addEventListener('abort', () => void tools.close());
    await tools.connect(transport);
    await transport.handleRequest(request, response, message);
  });
}
