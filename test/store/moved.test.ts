import { cpSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { doing, sandbox } from '../support/sandbox.ts';

const editing = ['delegate', 'edit it', '--exec', 'echo two > a.txt'];

function move(box, to) {
  const cwd = join(box.root, to);
  mkdirSync(dirname(cwd), { recursive: true });
  renameSync(box.repo, cwd);
  return { cwd };
}

test('a moved checkout keeps its agents, lessons and chats', async () => {
  const box = sandbox();
  await box.json(['lessons', 'add', 'Run make first']);
  await box.json(editing);
  await box.json(['-p', doing({ say: 'plugh' })]);
  const there = move(box, 'far/away');
  expect(await box.json(['ls'], there)).toMatchObject([{ id: 1 }]);
  expect((await box.mu(['diff', 1], there)).stdout).toContain('+two');
  expect(await box.json(['lessons'], there)).toMatchObject([{ text: 'Run make first' }]);
  await box.json(['--continue', '-p', 'Which word?'], there);
  await box.json(editing, there);
  expect(await box.json(['ls'], there)).toMatchObject([{ id: 1 }, { id: 2 }]);
});

test('a patch is applied where its checkout is now, and not in a clone at the old path', async () => {
  const box = sandbox();
  await box.json(editing);
  const { cwd } = move(box, 'renamed');
  mkdirSync(box.repo);
  box.git('clone', '-q', cwd, '.');
  await box.json(['apply', 1]);
  expect([box.read(join(cwd, 'a.txt')), box.read('a.txt')]).toEqual(['two\n', 'one\n']);
});

test('neither a clone at the old path nor a copy has its agents or lessons', async () => {
  const box = sandbox();
  await box.json(['lessons', 'add', 'Run make first']);
  await box.json(editing);
  const there = move(box, 'renamed');
  for (const cwd of [box.repo, join(box.root, 'copy')]) {
    cpSync(there.cwd, cwd, { recursive: true });
    expect([await box.json(['ls'], { cwd }), await box.json(['lessons'], { cwd })]).toEqual([[], []]);
  }
  await box.json(editing);
  expect([await box.json(['ls'], there), await box.json(['ls'])]).toMatchObject([[{ id: 1 }], [{ id: 2 }]]);
});

async function movedWhileQueued(to) {
  const box = sandbox();
  const gate = box.gate('go');
  const exec = `echo $MU_AGENT > a.txt; test $MU_AGENT != 1 || { touch $SIGNALS/edited; ${gate.command}; }`;
  await box.json(['delegate', 'task one', 'task two', '--jobs', 1, '--exec', exec, '--detach']);
  await box.signalled('edited');
  const there = move(box, to);
  await gate.open();
  return { box, there, queued: await box.whenAgent(2, ({ finishedAt }) => finishedAt) };
}

const completed = { state: 'completed', patch: { files: [{ path: 'a.txt' }] } };

test('a working agent and a queued task go on when the checkout is renamed', async () => {
  const { box, there } = await movedWhileQueued('renamed');
  expect(await box.json(['wait', 'r1'], there)).toMatchObject([completed, completed]);
});

test('a queued task says that its checkout has gone, and can be retried from the new place', async () => {
  const { box, there, queued } = await movedWhileQueued('far/away');
  expect(queued.detail).toContain(`${box.repo} has been moved or removed`);
  expect(await box.json(['retry', 'r1'], there)).toMatchObject([completed, completed]);
});

test('a chat from before the move delegates in the new place', async () => {
  const box = sandbox();
  await box.json(['-p', doing({ say: 'plugh' })]);
  const there = move(box, 'renamed');
  const start = { mcp: 'create_subagent', arguments: { prompt: doing({ say: 'done' }) } };
  await box.json(['--continue', '-p', doing(start)], there);
  expect(await box.json(['ls'], there)).toMatchObject([{ state: 'completed', cwd: there.cwd }]);
});
