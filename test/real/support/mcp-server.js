// An MCP server with one tool, `echo`: over stdio when run, or over HTTP behind a bearer token when imported.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

function serve(transport) {
  const server = new McpServer({ name: 'echo', version: '1' });
  const echo = ({ word }) => ({ content: [{ type: 'text', text: `echoed-${word}` }] });
  server.registerTool('echo', { description: 'Repeats a word', inputSchema: { word: z.string() } }, echo);
  return server.connect(transport);
}

export const stdio = [process.execPath, import.meta.filename];

export async function serveHttp(token) {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await serve(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === import.meta.filename) await serve(new StdioServerTransport());
