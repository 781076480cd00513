import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

const cp1252 = (text) => Buffer.from(text, 'latin1');

async function expectUsageError(box, args, message, options = {}) {
  expect(await box.mu(args, options)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
}

test('config.yml is read', async () => {
  const box = sandbox({ config: { permissions: { mode: 'ask' } } });
  renameSync(join(box.home, 'config.yaml'), join(box.home, 'config.yml'));
  expect((await box.mu(['config'])).stdout).toMatch(/config\.yml and the defaults[\s\S]*mode: ask/);
});

test('config.yml beside config.yaml is an error', async () => {
  const box = sandbox();
  box.write(join(box.home, 'config.yml'), 'model: other');
  await expectUsageError(box, ['config'], /config\.yaml: config\.yml is beside it/);
});

test.each([
  [{ limits: { max_tokens: '150.000' } }, /:\d+: "limits.max_tokens" has 150.000, which may mean 150 or 150000/],
  [{ subagents: { progress_wake_minutes: '1.440' } }, /may mean 1.44 or 1440/],
  [{ limits: { timeout: '3.600s' } }, /:\d+: "limits.timeout" has 3.600, which may mean 3.6 or 3600/],
])('the ambiguous number in %j is an error', (config, message) =>
  expectUsageError(sandbox({ config }), ['config'], message),
);

test.each([
  ['--timeout', '1.800s', /may mean 1.8 or 1800/],
  ['--max-cost', '1.000', /may mean 1 or 1000/],
  ['--max-cost', '0x10', /amount of US dollars/],
  ['--max-tokens', '150.000', /whole number/],
])('%s %s is an error', (flag, value, message) =>
  expectUsageError(sandbox(), ['delegate', 'Fix it.', flag, value], message),
);

test('an ambiguous duration in a task file is an error', async () => {
  const box = sandbox();
  box.write('t.yaml', 'tasks:\n  - instructions: Fix it.\n    timeout: 1.800s\n');
  await expectUsageError(box, ['delegate', '--file', 't.yaml'], /t.yaml:3: .*may mean 1.8 or 1800/);
});

test('text that is not UTF-8 is an error that names its source', async () => {
  const box = sandbox();
  box.write('notes.txt', cp1252('café'));
  box.write('role.md', cp1252('---\nname: a\n---\ncafé'));
  await expectUsageError(box, ['delegate', 'Fix it.', '--context', 'notes.txt'], /notes.txt: .*save the file as UTF-8/);
  await expectUsageError(box, ['delegate', '-'], /stdin: this is not UTF-8/, { input: cp1252('Fix the café.') });
  await expectUsageError(box, ['roles', 'check', 'role.md'], /role.md: this is not UTF-8/);
});

test('a role that is not UTF-8 keeps the built-in of its name from running', async () => {
  const box = sandbox();
  box.write(join(box.home, 'agent/agents/mine.md'), cp1252('---\nname: reviewer\n---\ncafé'));
  await expectUsageError(box, ['roles', 'reviewer'], /mine.md: this is not UTF-8/);
});

test('a Markdown role with CR line ends is found', async () => {
  const box = sandbox();
  box.write(join(box.home, 'agent/agents/old.md'), '---\rtools: Read\r---\rYou help.\r');
  expect(await box.json(['roles', 'old'])).toMatchObject([{ tools: ['read'], prompt: 'You help.' }]);
});

test('roles check names a tool that grants nothing', async () => {
  const box = sandbox();
  box.write('a.yaml', 'description: Helps\ntools: [read, serach]\n');
  expect(await box.mu(['roles', 'check', 'a.yaml'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('did you mean "search"?'),
  });
});
