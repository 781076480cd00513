import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { test } from 'vitest';
import { chatInTmux } from '../chat/chat-in-tmux.ts';
import { clocked, inTurns, ms, row } from './measure.ts';

test.each([
  ['Inline', []],
  ['Full-screen', ['--fullscreen']],
])('%s chat', async (mode, flags) => {
  const say = `Some **bold** words and \`code\`, ${'and more words '.repeat(6)}\n\n- one\n- two\n\n`;
  const rules = () => ({ '^Long': [{ say, repeat: 10_000 }, { say: 'THE END' }] });
  const chat = await chatInTmux(rules, { flags: ['--no-panes', ...flags] });
  const keyMs = async () => {
    const echo = async (round) => {
      chat.type('z');
      while (!(await once(chat.tmux.changes, 'change'))[0].includes('z'.repeat(round + 1)));
    };
    const [time] = await inTurns(21, (round) => pause(50).then(() => clocked(() => echo(round))));
    chat.press('C-c');
    return time;
  };
  const before = await keyMs();
  const streaming = await clocked(() => chat.enter('Long', /THE END[\s\S]*quits/));
  row(
    `${mode} chat: a key to its echo, before and after an answer of 1.4 MB`,
    [before, await keyMs()].map(ms).join(', '),
  );
  await chat.quit();
  row(
    `${mode} chat: showing that answer, and \`--continue\` on it`,
    [streaming, await clocked(() => chat.open('--continue'))].map(ms).join(', '),
  );
  await chat.quit();
});
