// The runner serves the browser's tools itself, since each call has to pass its agent's permissions.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod/mini';
import manifest from '../../../package.json' with { type: 'json' };
import type { McpServer } from '../../backends/session.ts';
import { browserServer } from '../../permissions/request.ts';
import { messageOf } from '../../util/errors.ts';
import { serveHttp } from '../../util/mcp-http.ts';
import { bridgeCommand } from '../tool-server.ts';
import { Browser } from './browser.ts';
import { browserTools } from './tools.ts';

const tools = [...browserTools].map(([name, { description, input }]) => {
  return { name, description, inputSchema: z.toJSONSchema(input, { target: 'draft-7' }) };
});

export async function serveBrowser(...args: ConstructorParameters<typeof Browser>): Promise<McpServer> {
  const browser = new Browser(...args);
  const address = await serveHttp(() => {
    const server = new Server({ name: browserServer, version: manifest.version }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
      browser
        .use(params.name, params.arguments ?? {}, signal)
        .catch((error) => ({ content: [{ type: 'text', text: messageOf(error) }], isError: true })),
    );
    return server;
  });
  return { name: browserServer, ...address, stdio: bridgeCommand };
}
