// On a disk that ignores case and Unicode form. It needs FUSE: Debian's fuse3 and python3-fusepy.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { commitToBranch } from '../../lib/workspace/apply/branch.ts';
import { undoPatch } from '../../lib/workspace/apply/undo.ts';
import { contents, lines, project, read } from './fixture.ts';

describe('a disk that ignores case', { tags: 'system' }, () => {
  let disk: string;

  beforeAll(async () => {
    const top = realpathSync(mkdtempSync(join(tmpdir(), 'mu-disk-')));
    const folders = ['storage', 'disk'].map((name) => join(top, name));
    for (const folder of folders) mkdirSync(folder);
    disk = folders[1];
    const server = execa('/usr/bin/python3', [join(import.meta.dirname, 'folding-disk.py'), ...folders]);
    await Promise.race([once(server.stdout, 'data'), server]);
    return async () => {
      server.kill();
      await server.catch(() => {});
      rmSync(top, { recursive: true });
    };
  });

  const onDisk = (files) => project(files, 'mu', disk);

  /** The index has `Docs/a.md` and `docs/b.md`, and the disk has both in `Docs`. */
  async function withTwoSpellings() {
    const made = await onDisk({ 'Docs/a.md': 'a\n' });
    made.sh(`echo b > Docs/b.md
      git update-index --add --cacheinfo "100644,$(git hash-object -w Docs/b.md),docs/b.md"; git commit -qm second`);
    expect(made.sh('git ls-files; ls; git status -s')).toBe('Docs/a.md\ndocs/b.md\nDocs\n');
    return made;
  }

  test.each([undefined, 'HEAD'])(
    'a folder that git spells in two ways loses no file, from the base %s',
    async (base) => {
      const { root, ws, delegate } = await withTwoSpellings();
      const agent = await delegate('git status -s; cat docs/*; echo more >> docs/b.md', ws, { base });
      expect([agent.output, agent.paths]).toEqual(['a\nb\n', ['Docs/b.md']]);
      await applyPatch(ws, agent.dir);
      expect(contents(root)).toEqual({ 'Docs/a.md': 'file a\n', 'Docs/b.md': 'file b\nmore\n' });
    },
  );

  test("a branch keeps git's spelling of an edited file", async () => {
    const { ws, sh, delegate } = await withTwoSpellings();
    await commitToBranch(ws, (await delegate('echo more >> docs/b.md')).dir, { name: 'result', message: 'More' });
    expect(sh('git diff --name-status main result')).toBe('M\tdocs/b.md\n');
  });

  test('a folder that the user renames by case reaches the next agent whole', async () => {
    const { sh, delegate } = await onDisk({ 'Src/a': 'a\n', 'Src/b': 'b\n', '.gitignore': '*.o\n' });
    // The object file keeps the old folder in the pooled worktree.
    await delegate('touch Src/a.o');
    sh('mv Src moving; mv moving src');
    const agent = await delegate('ls . src; echo more >> src/a');
    expect([agent.output, agent.paths]).toEqual(['.:\nsrc\n\nsrc:\na\nb\n', ['src/a']]);
  });

  test.each([
    ['an edit', 'echo more >> Src/a', { 'src/a': 'file a\nmore\n' }],
    ['a rename of case', 'mv Src/a moving; mv moving Src/A', { 'src/A': 'file a\n' }],
  ])('%s lands in a folder that the user has since renamed by case', async (_, script, expected) => {
    const { root, ws, sh, delegate } = await onDisk({ 'Src/a': 'a\n' });
    const agent = await delegate(script);
    sh('mv Src moving; mv moving src');
    await applyPatch(ws, agent.dir);
    expect(contents(root)).toEqual(expected);
  });

  test.each([
    ['the case of a file', 'readme.md', 'README.md'],
    ['the case of a folder', 'Src', 'src'],
    ['the Unicode form of a name', 'caf\u00e9', 'cafe\u0301'],
  ])('a change of only %s is applied and undone', async (_, from, to) => {
    const files = { 'readme.md': 'r\n', 'Src/Deep/a': 'a\n', 'caf\u00e9': 'c\n', '.gitignore': 'node_modules\n' };
    const { root, ws, sh, delegate } = await onDisk(files);
    sh('mkdir Src/node_modules; echo ignored > Src/node_modules/dep');
    const before = contents(root);
    const agent = await delegate(`mv ${from} moving; mv moving ${to}`);
    expect((await applyPatch(ws, agent.dir)).files).toHaveLength(2);
    expect(contents(root)).toEqual(contents(agent.path));
    expect(sh('ls').split('\n')).toContain(to);
    await undoPatch(ws, agent.dir);
    expect(contents(root)).toEqual(before);
  });

  test("a rename of case keeps the user's edit to that file", async () => {
    const { root, ws, sh, delegate } = await onDisk({ 'a.txt': lines() });
    const agent = await delegate('git mv a.txt A.txt');
    sh('echo mine >> a.txt');
    await applyPatch(ws, agent.dir);
    expect(contents(root)).toEqual({ 'A.txt': `file ${lines()}mine\n` });
  });

  test('a rename of case is committed to a branch', async () => {
    const { ws, sh, delegate } = await onDisk({ 'a.txt': 'a\n' });
    await commitToBranch(ws, (await delegate('git mv a.txt A.txt')).dir, { name: 'result', message: 'Rename' });
    expect(sh('git ls-tree --name-only result')).toBe('A.txt\n');
  });

  test("a new file does not replace one that differs only in case, from a pool that can't see that", async () => {
    const { root, ws, delegate } = await onDisk({ 'a.txt': 'mine\n' });
    const elsewhere = { ...ws, home: (await project()).ws.home };
    const agent = await delegate('echo new > A.txt', elsewhere);
    await expect(applyPatch(elsewhere, agent.dir)).rejects.toMatchObject({ code: 'conflict' });
    expect(read(root, 'a.txt')).toBe('mine\n');
  });

  test('a pool that would merge two of the files of a checkout is refused', async () => {
    const { ws, start } = await project({ makefile: 'one\n', Makefile: 'two\n' });
    await expect(start({ ...ws, home: join(disk, 'mu') })).rejects.toThrow(/for one name; set MU_HOME/);
  });
});
