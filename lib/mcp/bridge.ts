import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { messageOf } from '../util/errors.ts';

/** Passes messages between stdio and the tool server, for a backend that has no HTTP. */
export async function bridge(url: string, token: string): Promise<void> {
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const server = new StreamableHTTPClientTransport(new URL(url), { requestInit });
  const backend = new StdioServerTransport();
  server.onmessage = (message) => void backend.send(message);
  backend.onmessage = (message) => {
    server.send(message).catch((error: unknown) => {
      if (!('method' in message && 'id' in message)) return;
      return backend.send({ jsonrpc: '2.0', id: message.id, error: { code: -32603, message: messageOf(error) } });
    });
  };
  await Promise.all([server.start(), backend.start()]);
}
