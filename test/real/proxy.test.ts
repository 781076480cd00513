import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { realBackends, writeFiles } from './support/agents.ts';
import { realSandbox } from './support/real-sandbox.ts';

/** Like a company's proxy, it cannot reach the user's loopback. */
async function refusingProxy(): Promise<string> {
  const server = createServer((_, response) => response.writeHead(502).end());
  server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function expectToolsToWork(box) {
  const helper = box.model.script([{ say: 'Helped.' }]);
  const delegating = {
    mcp: 'create_subagent',
    server: 'mu-subagents',
    arguments: { label: 'help', prompt: `Look. ${helper.marker}` },
  };
  const talk = box.model.script([delegating]);
  expect(await box.json(['-p', talk.marker])).toMatchObject([{ subagents: [{ state: 'completed' }] }]);
}

test.each(realBackends)("%s reaches mu's tools with HTTP_PROXY and no NO_PROXY", async (name) => {
  const proxy = await refusingProxy();
  const env = { HTTP_PROXY: proxy, http_proxy: proxy, HTTPS_PROXY: proxy, https_proxy: proxy };
  await expectToolsToWork(await realSandbox({ config: { model: name }, env }));
});

test("claude reaches mu's tools with a proxy in its own settings", async () => {
  const box = await realSandbox({ config: { model: 'claude' } });
  writeFiles(box.env.HOME, { '.claude/settings.json': { env: { HTTP_PROXY: await refusingProxy() } } });
  await expectToolsToWork(box);
});

test("the user's own exceptions to the proxy stay, for an open agent", async () => {
  const box = await realSandbox({
    config: { model: 'claude' },
    env: { HTTP_PROXY: await refusingProxy(), NO_PROXY: '.test' },
  });
  const talk = box.model.script([{ shell: 'echo "bypassed: $NO_PROXY $no_proxy"' }]);
  await box.json(['delegate', `Fix it. ${talk.marker}`, '--permissions', 'yolo', '--confinement', 'open']);
  expect(talk.requests[1]?.body).toContain('bypassed: .test,127.0.0.1 .test,127.0.0.1');
});
