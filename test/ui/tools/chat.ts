// Makes docs/chat.png, with Claude on the scripted model, and prints the figures in docs/chat.md.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { chatInTmux } from '../../chat/chat-in-tmux.ts';
import { gate } from '../../real/support/model-server.ts';
import { realSandbox } from '../../real/support/real-sandbox.ts';
import { tmuxIn } from '../../support/tmux.ts';
import { photographPane } from './photograph.ts';

test('chat picture', async () => {
  const files = { 'session.js': 'const rows = await db.all();\n' };
  const box = await realSandbox({ files, config: { model: 'claude' } });
  const talk = box.model.script([], 'Login is slow');
  const index = box.model.script([{ write: 'index.sql', content: 'create index on sessions (token);\n' }]);
  const asks = gate();
  const bench = box.model.script([{ shell: 'npm install autocannon', hold: asks.opened }]);
  const start = (label: string, { marker }: typeof talk) => {
    return { mcp: 'create_subagent', server: 'mu-subagents', arguments: { label, prompt: `Do it. ${marker}` } };
  };
  const plan = '`loadSession` reads **every** session.\n\n1. Add an index on `token`\n2. Measure before and after';
  talk.steps.push(
    { read: 'session.js' },
    { ...start('add-index', index), say: plan },
    start('benchmark', bench),
    { say: 'Both are at work.' },
    { say: 'The index is there:\n\n```sql\ncreate index on sessions (token);\n```' },
  );
  const tmux = await tmuxIn(box, { columns: 90, rows: 36 });
  tmux.mu('--no-panes');
  await tmux.shows('%0', 'Type a message');
  tmux.enter('%0', 'Login is slow. Find out why, and fix it.');
  await tmux.shows('%0', /The index is there[\s\S]*Ctrl-C quits/);
  asks.open();
  await tmux.shows('%0', 'Allow?');
  await photographPane(box, tmux, '%0', 'docs/chat.png');
  tmux.press('%0', 'C-c');
  await tmux.shows('%0', 'reopens');
});

const cpuNs = (pid: number): number => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10);

test.each([[[]], [['--fullscreen']]])('chat figures %s', async (mode) => {
  const say = `Some **bold** words and \`code\`, ${'and more words '.repeat(6)}\n\n- one\n- two\n\n`;
  const flags = ['--no-panes', ...mode];
  const chat = await chatInTmux(() => ({ '^Long': [{ say, repeat: 10_000 }, { say: 'THE END' }] }), { flags });
  const timed = async (work: () => Promise<unknown>): Promise<number> => {
    const start = performance.now();
    await work();
    return Math.round(performance.now() - start);
  };
  const keyMs = async (): Promise<number | undefined> => {
    const times: number[] = [];
    for (let text = 'z'; times.length < 21; text += 'z') {
      await sleep(50);
      const echo = async (): Promise<void> => {
        chat.type('z');
        while (!(await once(chat.tmux.changes, 'change'))[0].includes(text));
      };
      times.push(await timed(echo));
    }
    chat.press('C-c');
    return times.sort((a, b) => a - b)[10];
  };
  const keyBefore = await keyMs();
  const streamMs = await timed(() => chat.enter('Long', /THE END[\s\S]*quits/));
  const keyAfter = await keyMs();
  // The garbage collector tidies up first.
  await sleep(20_000);
  const before = cpuNs(chat.pid());
  await sleep(10_000);
  const idleCpuMs = (cpuNs(chat.pid()) - before) / 1e6;
  await chat.quit();
  const continueMs = await timed(() => chat.open('--continue'));
  console.log({ mode, megabytes: say.length / 100, keyBefore, streamMs, keyAfter, idleCpuMs, continueMs });
  await chat.quit();
});
