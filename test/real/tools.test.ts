import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { expect, test } from 'vitest';
import { paged } from '../../lib/mcp/pages.ts';
import { reply } from '../../lib/mcp/reply.ts';
import { serveHttp } from '../../lib/util/mcp-http.ts';
import { realBackends } from './support/agents.ts';
import { gate } from './support/model-server.ts';
import { realSetting } from './support/setting.ts';

test.each(realBackends)(
  "%s shows its model the whole of a page, and its cancel reaches mu's tool",
  async (name) => {
    const { open, model } = await realSetting(name);
    const [called, aborted] = [gate(), gate()];
    const lines = { wide: 'LINE "quoted", with a\ttab, and 中文 as well\n', narrow: 'LINE\n' };
    const pageOf = (line: string) => paged<string>(line, 1, async () => line.repeat(20_000));
    const address = await serveHttp(() => {
      const server = new McpServer({ name: 'mu', version: '0' });
      for (const [tool, line] of Object.entries(lines)) server.registerTool(tool, {}, () => reply(() => pageOf(line)));
      server.registerTool('hang', {}, ({ signal }) => {
        signal.onabort = aborted.open;
        return new Promise(called.open);
      });
      return server;
    });
    const { session } = await open({ mcpServers: [{ name: 'mu', ...address }] });
    const talk = model.script([...Object.keys(lines), 'hang'].map((mcp) => ({ mcp, server: 'mu' })));
    const turn = session.prompt(talk.marker);
    await called.opened;
    const count = (text: string): number => text.split('LINE').length - 1;
    const sent = count((await Promise.all(Object.values(lines).map(pageOf))).join());
    expect(count((await talk.request(2)).body) - count((await talk.request(0)).body)).toBe(sent);
    session.cancel();
    expect(await turn).toEqual({ end: 'cancelled' });
    // Gemini only stops waiting.
    if (name !== 'gemini') await aborted.opened;
  },
  40_000,
);
