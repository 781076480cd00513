import { test } from 'vitest';
import { gate } from '../real/support/model-server.ts';
import { realSandbox } from '../real/support/real-sandbox.ts';
import { tmuxIn } from '../support/tmux.ts';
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
