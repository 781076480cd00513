// Each feature on a small input and a large one, to see that time grows no faster than the job.
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { doing, launcher, sandbox } from '../support/sandbox.ts';
import { clocked, fillRepository, inTurns, ms, quiet, row, timedMu } from './measure.ts';

const warm = { config: { spares: { idle: '10m' } } };

test.each([
  ['500 files', `ls src/*/*/* | head -500 | xargs sed -i '1s/value/renamed/'`],
  ['5,000 files', `find src -type f | sort | head -5000 | xargs sed -i '1s/value/renamed/'`],
  ['a 10 MB binary', 'head -c 10000000 /dev/urandom > blob.bin'],
  ['a 100 MB binary', 'head -c 100000000 /dev/urandom > blob.bin'],
])('a patch of %s', async (size, command) => {
  const box = sandbox(warm);
  fillRepository(box, 10_000);
  await box.json(['delegate', 'fill the pool', '--exec', 'true']);
  await quiet(box);
  const steps = [
    ['delegate', 'change it', '--exec', command],
    ['diff', 2],
    ['apply', 2],
    ['apply', 2, '--undo'],
  ];
  row(`A patch of ${size}: delegate, diff, apply, undo`, steps.map((args) => ms(timedMu(box, args))).join(', '));
});

test.each([5, 500])('%i roles', async (count) => {
  const box = sandbox(warm);
  for (let n = 0; n < count; n++) {
    const text = `---\nname: role-${n}\ndescription: Looks after the service number${n} and its jobs\ntools: Read, Grep\n---\n${'Be careful. '.repeat(400)}`;
    box.write(join(box.home, `agent/agents/role-${n}.md`), text);
  }
  const delegate = () => quiet(box).then(() => timedMu(box, ['delegate', 'Fix the typo in a.txt']));
  const first = await delegate();
  const [list, later] = await inTurns(5, () => timedMu(box, ['roles']), delegate);
  row(
    `${count} roles: \`mu roles\`, the first routed delegation, a later one`,
    [list, first, later].map(ms).join(', '),
  );
});

test.each([4, 16])('%i agents at once', async (count) => {
  const box = sandbox(warm);
  fillRepository(box, 10_000);
  const tasks = Array.from({ length: count }, (_, n) => doing({ write: `${n}.txt`, content: 'x' }));
  const delegate = async () => {
    await box.json(['shutdown']);
    return timedMu(box, ['delegate', ...tasks, '--jobs', count]);
  };
  row(
    `${count} scripted ACP agents at once, 10,000 files: new worktrees, pooled ones`,
    [await delegate(), await delegate()].map(ms).join(', '),
  );
});

test('through MCP, a chat and a review', async () => {
  const box = sandbox(warm);
  fillRepository(box, 10_000);
  const client = new Client({ name: 'bench', version: '0' });
  const clock = (work) => quiet(box).then(() => clocked(work));
  const call = async (name, args) => expect((await client.callTool({ name, arguments: args })).isError).toBeFalsy();
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [launcher, 'mcp'],
    cwd: box.repo,
    env: box.env,
  });
  row('`mu mcp`, until it is connected', ms(await clock(() => client.connect(transport))));
  const toResult = (name, args) => () => clock(() => call(name, args).then(() => call('subagent_wait', {})));
  const prompt = (n) => doing({ write: 'b.txt', content: String(n) });
  const [shared, isolated, headless, review] = await inTurns(
    5,
    (n) => toResult('create_subagent', { prompt: prompt(n) })(),
    (n) => toResult('delegate', { tasks: [{ title: 't', instructions: prompt(n + 9) }] })(),
    () => clock(() => box.json(['-p', doing({ mcp: 'create_subagent', arguments: { prompt: 'Say hello.' } })])),
    () => clock(() => box.json(['review', '--exec', 'echo NO FINDINGS'])),
  );
  await client.close();
  row(
    '`create_subagent` and `delegate`, to the result, scripted agent, 10,000 files',
    [shared, isolated].map(ms).join(', '),
  );
  row('`mu -p` with one sub-agent, scripted agents, 10,000 files', ms(headless));
  row('`mu review --exec`, 10,000 files', ms(review));
});
