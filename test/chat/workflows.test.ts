/** @module-tag system */
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { tmuxIn } from '../support/tmux.ts';
import { chatInTmux, script, subagent } from './chat-in-tmux.ts';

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

test("Ctrl-C cancels a turn's review, /review shows its verdict, and /swarm stop asks for reports", async () => {
  const chat = await chatInTmux(
    (box) => ({
      'change under review': [{ waitFor: box.signalPath('go') }, { say: 'a.txt:1: P1 It says two.' }],
      '^Begin$': [{ write: 'a.txt', content: 'two\n' }],
      'asked you to stop': [{ say: 'Half done.' }],
      'Fix the parser': [{ say: 'busy' }, { hang: true }],
    }),
    { config: { review: { auto: true } } },
  );
  const { box, enter, shows } = chat;
  await enter('Begin', /Review .*reviewers 0\/1[\s\S]*Ctrl-C cancels/);
  chat.press('C-c');
  await shows(/review agent #1 · reviewer · cancelled[\s\S]*Ctrl-C quits$/);
  box.signal('go');
  await enter('/review --base nonesuch', 'nonesuch is not a commit');
  await enter('/review quick --base HEAD', /a\.txt:1: P1 It says two\.\s+1 finding confirmed/);
  await enter('/agents Fix the parser', 'subagent #4');
  await box.whenAgent(4, ({ recent }) => recent);
  await enter('/swarm stop', /#4 .*cancelled \(stopped\)/);
  expect(await box.json(['show', 4])).toMatchObject([{ report: 'Half done.' }]);
  await chat.quit();
});

test('/land shows what landed, and the primary hears of it', async () => {
  const chat = await chatInTmux(() => ({
    landing_result: [{ say: 'I have seen the landing.' }],
    'Fix the parser': [{ write: 'b.txt', content: 'b\n' }, { say: 'Fixed.' }],
  }));
  await chat.enter('/agents Fix the parser', /subagent #1 .*completed/);
  await chat.enter(
    '/land 1 --check test -f b.txt',
    /Landed 1 patch\. `test -f b\.txt` passes[\s\S]*I have seen the landing/,
  );
  expect(chat.box.read('b.txt')).toBe('b\n');
});
