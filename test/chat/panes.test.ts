import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { tmuxIn } from '../support/tmux.ts';
import { script, subagent } from './chat-in-tmux.ts';

test('`mu -p` and `mu mcp` open panes for their sub-agents', async () => {
  const box = sandbox();
  const tmux = await tmuxIn(box);
  const headless = box.mu(['-p', script(subagent('pushed', { waitFor: box.signalPath('go') }))], { env: tmux.env });
  await tmux.titled(/pushed/);
  box.signal('go');
  expect((await headless).exitCode).toBe(0);

  const server = box.mu(['mcp'], { env: tmux.env, input: undefined });
  const params = { name: 'create_subagent', arguments: subagent('fetched', { hang: true }).arguments };
  server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
  await tmux.titled(/fetched/);
  server.stdin.end();
  expect((await server).exitCode).toBe(0);
});
