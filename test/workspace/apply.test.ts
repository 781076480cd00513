import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { commitToBranch } from '../../lib/workspace/apply/branch.ts';
import { undoPatch } from '../../lib/workspace/apply/undo.ts';
import { isApplied, readDiff, readPatch } from '../../lib/workspace/patch/patch-files.ts';
import { contents, lines, project, read, write } from './fixture.ts';

const setLine = (number: number, text: string, file = 'a.txt') => `sed -i '${number}s/.*/${text}/' ${file}`;

test('every kind of file and name is applied exactly, shown as a patch that git accepts, and undone', async () => {
  const names = ['with space', 'quo"te\'s', 'new\nline', '-dash', '日本語/é', 'back\\slash', ':(glob)*', 'tab\there'];
  const { top, root, ws, sh, start } = await project({
    ...Object.fromEntries(names.map((name) => [name, lines()])),
    ...{
      binary: Buffer.from([0, 1, 2]),
      tool: '',
      old: lines({ 1: 'old' }),
      file: 'f',
      'folder/deep/f': 'f',
      link: 'l',
    },
  });
  const before = contents(root);
  const agent = await start();
  write(agent.path, Object.fromEntries(names.map((name) => [name, lines({ 1: 'agent' })])));
  agent.sh(`printf '\\0\\3' > binary; chmod +x tool; mv old new; touch empty; printf end > unended; ln -sf nowhere link
            rm -r file folder; mkdir file; echo in > file/in; echo was > folder; echo raw > "$(printf 'not\\377utf8')"`);
  expect((await agent.save()).changed).toContainEqual({ path: 'binary', added: null, removed: null });
  writeFileSync(join(top, 'patch'), await buffer(readDiff(agent.dir)));
  sh('git clone -q . ../clone; git -C ../clone apply ../patch');
  expect(contents(join(top, 'clone'))).toEqual(contents(agent.path));

  await applyPatch(ws, agent.dir);
  expect(contents(root)).toEqual(contents(agent.path));
  await undoPatch(ws, agent.dir);
  expect(contents(root)).toEqual(before);

  write(root, Object.fromEntries(names.map((name) => [name, lines({ 20: 'user' })])));
  await applyPatch(ws, agent.dir);
  for (const name of names) expect(read(root, name)).toBe(lines({ 1: 'agent', 20: 'user' }));
});

test("the user's edits elsewhere are merged and survive undo; applying twice changes nothing", async () => {
  const { root, ws, sh, delegate } = await project();
  const { dir } = await delegate(`${setLine(1, 'agent')}; echo same > both`);
  sh(`${setLine(10, 'before')}; chmod 600 a.txt; echo same > both`);
  expect(await applyPatch(ws, dir, { dryRun: true })).toMatchObject({ outcome: 'applied', files: ['a.txt'] });
  expect([isApplied(dir), read(root, 'a.txt')]).toEqual([false, lines({ 10: 'before' })]);
  const outcomes = await Promise.all([applyPatch(ws, dir), applyPatch(ws, dir)]);
  expect(outcomes.map(({ outcome }) => outcome).sort()).toEqual(['already', 'applied']);
  expect([isApplied(dir), read(root, 'a.txt')]).toEqual([true, lines({ 1: 'agent', 10: 'before' })]);
  expect(statSync(join(root, 'a.txt')).mode & 0o777).toBe(0o600);

  sh(`${setLine(20, 'since')}; ${setLine(1, 'mine now')}`);
  await expect(undoPatch(ws, dir)).rejects.toMatchObject({ code: 'conflict', detail: ['a.txt'] });
  sh(setLine(1, 'agent'));
  await undoPatch(ws, dir);
  expect([isApplied(dir), read(root, 'a.txt'), read(root, 'both')]).toEqual([
    false,
    lines({ 10: 'before', 20: 'since' }),
    'same\n',
  ]);
  expect((await undoPatch(ws, dir)).outcome).toBe('already');
});

test.each([
  ['the same lines', setLine(1, 'agent'), setLine(1, 'user'), 'a.txt', true],
  ['a deleted file', setLine(1, 'agent'), 'rm a.txt', 'a.txt', true],
  ['an untracked file', 'echo agent > new', 'echo user > new', 'new', true],
  ['an empty ignored file', 'echo agent > new', 'echo new > .gitignore; touch new', 'new', true],
  ['a folder in the way', 'echo agent > new', 'mkdir new; touch new/mine', 'new', false],
  ['a file in the way', 'mkdir new; touch new/f', 'touch new', 'new/f', false],
  ['a link out of the project', 'mkdir new; touch new/f', 'ln -s .. new', 'new/f', false],
  ['an edited file that becomes a folder', 'rm a.txt; mkdir a.txt; touch a.txt/f', setLine(1, 'user'), 'a.txt', false],
])('a conflict over %s changes nothing', async (_, agentScript, userScript, path, canMark) => {
  const { root, ws, sh, delegate } = await project();
  const { dir } = await delegate(`echo fine > fine; ${agentScript}`);
  sh(userScript);
  const before = contents(root);
  await expect(applyPatch(ws, dir)).rejects.toMatchObject({ exitCode: 5, detail: expect.arrayContaining([path]) });
  expect(contents(root)).toEqual(before);
  const marking = applyPatch(ws, dir, { markers: true });
  if (canMark) expect(await marking).toMatchObject({ outcome: 'marked', conflicts: [path] });
  else await expect(marking).rejects.toMatchObject({ exitCode: 5 });
  await undoPatch(ws, dir);
  expect(contents(root)).toEqual(before);
});

test('markers name both sides, and edits follow a file that the agent renamed', async () => {
  const { root, ws, sh, delegate } = await project({ 'a.txt': 'one\n', old: lines() });
  const { dir } = await delegate('echo agent > a.txt; mv old new');
  sh(`echo user > a.txt; ${setLine(5, 'user', 'old')}`);
  await applyPatch(ws, dir, { markers: true });
  expect(read(root, 'a.txt')).toBe('<<<<<<< yours\nuser\n=======\nagent\n>>>>>>> agent\n');
  expect(read(root, 'new')).toBe(lines({ 5: 'user' }));
});

test("a resumed agent's patch merges from what was applied, and undo takes out both", async () => {
  const { root, ws, sh, start } = await project();
  const agent = await start();
  expect([(await agent.save()).paths, readPatch(agent.dir)]).toEqual([[], undefined]);
  agent.sh(`${setLine(1, 'first')}; touch temporary`);
  await agent.save();
  await applyPatch(ws, agent.dir);
  sh(setLine(20, 'user'));
  agent.sh(`${setLine(1, 'second')}; rm temporary`);
  await agent.save();
  expect(isApplied(agent.dir)).toBe(false);
  await applyPatch(ws, agent.dir);
  expect(contents(root)).toEqual({ 'a.txt': `file ${lines({ 1: 'second', 20: 'user' })}` });
  await undoPatch(ws, agent.dir);
  expect(contents(root)).toEqual({ 'a.txt': `file ${lines({ 20: 'user' })}` });
});

test('an agent that takes its edits back has no patch, unless they were applied', async () => {
  const { root, ws, start } = await project();
  const agent = await start();
  const turn = (script: string) => {
    agent.sh(script);
    return agent.save();
  };
  await turn('touch new');
  await turn('rm new');
  expect(readPatch(agent.dir)).toBeUndefined();
  await turn('touch new');
  await applyPatch(ws, agent.dir);
  expect((await turn('rm new')).paths).toEqual([]);
  await applyPatch(ws, agent.dir);
  expect(contents(root)).toEqual(contents(agent.path));
});

test("a chain's steps apply in any order, and are undone from the last", async () => {
  const { root, ws, delegate } = await project();
  const first = await delegate(setLine(1, 'first'));
  const second = await delegate(setLine(1, 'second'), ws, { tree: first.to });
  const chain = [
    { id: 1, chain: [], folder: first.dir },
    { id: 2, chain: [1], folder: second.dir },
  ];
  for (const { dir } of [first, second]) await applyPatch(ws, dir, { lineage: chain });
  expect(read(root, 'a.txt')).toBe(lines({ 1: 'second' }));
  await expect(undoPatch(ws, first.dir, { lineage: chain })).rejects.toThrow('undo that step first');
  await undoPatch(ws, second.dir, { lineage: chain });
  expect(read(root, 'a.txt')).toBe(lines({ 1: 'first' }));
  await undoPatch(ws, first.dir, { lineage: chain });

  await applyPatch(ws, second.dir, { lineage: chain });
  expect((await applyPatch(ws, first.dir, { lineage: chain })).outcome).toBe('already');
  expect([isApplied(first.dir, chain), read(root, 'a.txt')]).toEqual([true, lines({ 1: 'second' })]);
});

test('a patch survives rewritten history and pruning, before and after it is saved, and a move', async () => {
  const { top, root, ws, sh, start } = await project();
  const agent = await start();
  agent.sh(setLine(1, 'agent'));
  sh(
    `${setLine(20, 'user')}; git commit -qa --amend -m new; git reflog expire --expire=now --all; git gc -q --prune=now`,
  );
  await agent.save();
  const moved = join(top, 'moved');
  sh(`mv ${agent.dir} ${moved}; rm -rf ${ws.home}; test -z "$(grep -rl ${top} ${moved})"`);
  expect(String(await buffer(readDiff(moved)))).toContain('+agent');
  await applyPatch(ws, moved);
  expect(read(root, 'a.txt')).toBe(lines({ 1: 'agent', 20: 'user' }));
  await expect(commitToBranch(ws, moved, { name: 'b', message: 'm' })).rejects.toThrow('is gone');
});

test.each(['../escaped', '.git/config'])('a patch that names %s is refused', async (path) => {
  const { ws, sh, delegate } = await project();
  const { dir } = await delegate('touch harmless');
  sh(`sed -i 's,harmless,${path},' ${dir}/changes-*/changes.json`);
  await expect(applyPatch(ws, dir)).rejects.toThrow("outside the project's files");
});

test("a branch holds only the agent's changes, on the HEAD that it started from", async () => {
  const { root, ws, sh, delegate } = await project({ 'a.txt': lines(), 'folder/f': 'f', file: 'x' });
  sh(
    `git config user.name Tester; git config user.email tester@example.com; ${setLine(20, 'dirty')}; echo u > untracked`,
  );
  const { dir } = await delegate(
    `${setLine(1, 'agent')}; rm -r folder file; echo now > folder; mkdir file; touch file/in`,
  );
  const needy = await delegate('echo more >> untracked');
  sh('git commit -q --allow-empty -m later');
  const before = [contents(root), read(root, '.git/index')];
  const options = { name: 'mu/fix', message: 'Fix é' };
  expect((await commitToBranch(ws, dir, { ...options, dryRun: true })).commit).toBeNull();
  await commitToBranch(ws, dir, options);
  expect(sh('git log --format="%an %s" mu/fix; git ls-tree -r --name-only mu/fix')).toBe(
    'Tester Fix é\ntest first\na.txt\nfile/in\nfolder\n',
  );
  expect(sh('git show mu/fix:a.txt')).toBe(lines({ 1: 'agent' }));
  expect([contents(root), read(root, '.git/index')]).toEqual(before);
  for (const name of ['mu/fix', 'bad..name', '-f']) {
    await expect(commitToBranch(ws, dir, { name, message: 'm' })).rejects.toMatchObject({ code: 'usage' });
  }
  await expect(commitToBranch(ws, needy.dir, { name: 'needy', message: 'm' })).rejects.toMatchObject({
    exitCode: 5,
    detail: ['untracked'],
  });
});

test('a branch can be the first commit', async () => {
  const { ws, sh, delegate } = await project(null);
  await commitToBranch(ws, (await delegate('echo new > new')).dir, { name: 'start', message: 'Start' });
  expect(sh('git show start:new')).toBe('new\n');
});
