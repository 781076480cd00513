/** @module-tag system */
import { expect, test } from 'vitest';
import { runCommand, sandbox } from '../support/sandbox.ts';

test('it has the files and the report of an agent of another run, whose patch may be applied first', async () => {
  const box = sandbox();
  await runCommand(box, 'echo first > b.txt; echo "I made b."');
  box.write('a.txt', 'changed since\n');
  const { report } = await runCommand(box, 'cat a.txt b.txt "$MU_BRIEF"; echo second > b.txt', '--from', 1);
  expect(report).toMatch(/^one\nfirst\n.*I made b\./s);
  await box.json(['apply', 1]);
  await box.json(['apply', 2]);
  expect([box.read('a.txt'), box.read('b.txt')]).toEqual(['changed since\n', 'second\n']);
});

test("agents that began on different files are merged on the user's", async () => {
  const box = sandbox();
  await runCommand(box, 'echo b > b.txt');
  box.write('a.txt', 'two\n');
  await runCommand(box, 'echo c > c.txt');
  await runCommand(box, 'cat a.txt b.txt c.txt > all', '--from', 1, '--from', 2, '--apply');
  expect([box.read('all'), box.read('b.txt')]).toEqual(['two\nb\nc\n', 'b\n']);
});

test('what is applied already stays out of its patch', async () => {
  const box = sandbox();
  await runCommand(box, 'echo b > b.txt', '--apply');
  expect((await runCommand(box, 'cp b.txt c.txt', '--from', 1)).patch.files).toMatchObject([{ path: 'c.txt' }]);
});

test('applying it does not take back what its source did later', async () => {
  const box = sandbox();
  await runCommand(box, 'if test -e b.txt; then echo later > d.txt; else echo b > b.txt; fi');
  await runCommand(box, 'echo c > c.txt', '--from', 1);
  await box.json(['resume', 1, 'go on', '--apply']);
  await box.json(['apply', 2]);
  expect(['b.txt', 'c.txt', 'd.txt'].map(box.read)).toEqual(['b\n', 'c\n', 'later\n']);
});

test('an unknown or unfinished agent is refused', async () => {
  const box = sandbox();
  await box.json(['delegate', 'a task', '--exec', 'sleep 600', '--detach']);
  expect((await box.mu(['delegate', 'a task', '--from', 1])).stderr).toContain('`mu wait 1` first');
  expect((await box.mu(['delegate', 'a task', '--from', 9])).stderr).toContain('There is no agent "9"');
});
