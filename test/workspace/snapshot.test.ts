import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { commitToBranch } from '../../lib/workspace/apply/branch.ts';
import { changedFiles } from '../../lib/workspace/patch/patch.ts';
import { readDiff } from '../../lib/workspace/patch/patch-files.ts';
import { projectRoot } from '../../lib/workspace/project-root.ts';
import { findRepository } from '../../lib/workspace/repository.ts';
import { takeSnapshot } from '../../lib/workspace/snapshot/snapshot.ts';
import { storeFolder } from '../../lib/workspace/store.ts';
import { contents, lines, project, read, write } from './fixture.ts';

test('the agent sees staged, unstaged and untracked work, and the repository is only read', async () => {
  const { root, ws, sh, start } = await project({ 'a.txt': lines(), 'b.txt': 'b\n', gone: 'x', hidden: 'x' });
  sh(`echo stashed > b.txt; git stash -q
      sed -i 1s/.*/staged/ a.txt; git add a.txt; sed -i 20s/.*/unstaged/ a.txt
      echo new > untracked; echo soon > intended; git add -N intended; rm gone
      git update-index --assume-unchanged hidden; echo edited > hidden`);
  const before = contents(join(root, '.git'));
  const agent = await start();
  expect(contents(agent.path)).toEqual(contents(root));
  expect(agent.sh('git status -sb; git log --format=%s; git stash list; git remote')).toBe(
    '## main\n M a.txt\n D gone\n M hidden\n?? intended\n?? untracked\nfirst\n',
  );
  expect(agent.sh('git blame -s b.txt')).toBe(sh('git blame -s b.txt'));
  agent.sh('echo more >> b.txt');
  expect((await agent.save()).changed).toEqual([{ path: 'b.txt', added: 1, removed: 0 }]);
  expect(await applyPatch(ws, agent.dir)).toEqual({ outcome: 'applied', files: ['b.txt'], conflicts: [] });
  expect(read(root, 'b.txt')).toBe('b\nmore\n');
  expect(contents(join(root, '.git'))).toEqual(before);
});

test('a later snapshot follows edits, removals and changes to what is ignored or tracked', async () => {
  const { ws, sh } = await project({ 'a.txt': 'one', 'dir/b': 'b', file: 'f' });
  sh('echo x > scratch; echo y > forced; echo forced > .gitignore');
  const first = await takeSnapshot(ws);
  sh('printf two > a.txt; echo scratch >> .gitignore; git add -f forced; mv dir moved; ln -s moved dir');
  sh('rm file; mkdir file; echo inner > file/inner');
  const second = await takeSnapshot(ws);
  expect((await changedFiles(ws, first.tree, second.tree)).map((file) => file.path).join(' ')).toBe(
    '.gitignore a.txt dir dir/b file file/inner forced moved/b scratch',
  );
});

test('a damaged cache does not change the snapshot', async () => {
  const { ws } = await project();
  const first = await takeSnapshot(ws);
  write(storeFolder(ws), { index: 'damaged' });
  expect(await takeSnapshot(ws)).toEqual(first);
});

test('hostile git settings and variables change nothing', async () => {
  const { top, root, sh, open, delegate } = await project({ 'a.txt': lines(), '.gitattributes': '*.id ident\n' });
  write(top, { 'hooks/post-index-change': `#!/bin/sh\ntouch ${top}/hooked; exit 1\n` });
  sh(`chmod +x ../hooks/*; for hook in post-checkout pre-commit reference-transaction; do cp ../hooks/post-index-change ../hooks/$hook; done
      git config core.autocrlf true; rm a.txt; git checkout -q a.txt; printf 'lf\\n$Id: kept $\\n' > mixed.id
      git config core.splitIndex true; git update-index --split-index
      for setting in diff.external=false diff.noprefix=true color.ui=always commit.gpgsign=true core.safecrlf=true \\
        core.fsmonitor=${top}/hooks/pre-commit core.hooksPath=${top}/hooks merge.conflictStyle=diff3; do
        git config --global \${setting%=*} \${setting#*=}; done`);
  const ws = await open(root, {
    GIT_DIR: '/nowhere',
    GIT_INDEX_FILE: '/nowhere/index',
    GIT_DIFF_OPTS: '-u0',
    EDITOR: 'vi',
  });
  const agent = await delegate(`cmp a.txt ${root}/a.txt; cmp mixed.id ${root}/mixed.id; sed -i 2s/2/two/ a.txt`, ws);
  expect(await text(readDiff(agent.dir))).toContain('+++ b/a.txt\n@@ -1,5 +1,5 @@\n 1\r\n-2\r\n+two\r\n');
  await applyPatch(ws, agent.dir);
  expect(read(root, 'a.txt')).toBe(lines({ 2: 'two' }).replaceAll('\n', '\r\n'));
  await commitToBranch(ws, agent.dir, { name: 'result', message: 'Two' });
  expect(existsSync(join(top, 'hooked'))).toBe(false);
  expect(sh('git cat-file blob result:a.txt')).toBe(lines({ 2: 'two' }));
});

test.each([
  ['a subdirectory', 'true', 'project/deep/er', '## main\n'],
  ['a linked worktree', 'git worktree add -q ../other -b side', 'other/deep', '## side\n'],
  [
    'a shallow clone',
    'git commit -qm second --allow-empty; git clone -q --depth 1 file://$PWD ../other',
    'other',
    '## main\n',
  ],
  ['a sparse clone', 'git sparse-checkout set --sparse-index deep', 'project', '## main\n'],
  ['a detached HEAD', 'git checkout -q --detach', 'project', '## HEAD (no branch)\n'],
  [
    'a SHA-256 repository',
    'rm -rf .git; git init -qb main --object-format=sha256; git add .; git commit -qm x',
    'project',
    '## main\n',
  ],
  [
    'a repository without commits',
    'rm -rf .git; git init -qb new',
    'project',
    '## No commits yet on new\n?? deep/\n?? far/\n',
  ],
])('works in %s', async (_, setup, cwd, status) => {
  const { top, sh, open, delegate } = await project({ 'deep/er/a': 'a\n', 'far/b': 'b\n' });
  sh(setup);
  const ws = await open(join(top, cwd));
  const { root, subdirectory } = ws.repository;
  expect(join(root, subdirectory)).toBe(join(top, cwd));
  const agent = await delegate('git status -sb; git log --all >/dev/null; echo edit >> deep/er/a', ws);
  expect(agent.output).toBe(status);
  await applyPatch(ws, agent.dir);
  expect(read(root, 'deep/er/a')).toBe('a\nedit\n');
  expect(contents(root)).toEqual(contents(agent.path));
});

test('submodules and nested repositories are real files, and edits to them come back', async () => {
  const { root, ws, sh, delegate } = await project();
  sh(`git init -q ../lib; (cd ../lib; echo one > f; echo node_modules > .gitignore; git add .; git commit -qm lib)
      for name in lib unused; do git -c protocol.file.allow=always submodule -q add ../lib $name; done
      git commit -qm submodules; git submodule -q deinit unused; rm -rf ../lib
      echo dirty >> lib/f; echo new > lib/new; mkdir lib/node_modules; echo dep > lib/node_modules/dep
      git init -q nested; echo n > nested/n`);
  const agent =
    await delegate(`git status -s; cat lib/f lib/new lib/node_modules/dep nested/n; echo agent >> lib/f; echo x > lib/added
    git init -q made; git init -q made/inner; echo m > made/inner/m`);
  expect(agent.output).toBe('?? nested/\none\ndirty\nnew\ndep\nn\n');
  expect(agent.paths).toEqual(['lib/added', 'lib/f', 'made/inner/m']);
  await applyPatch(ws, agent.dir);
  expect(read(root, 'lib/f')).toBe('one\ndirty\nagent\n');
  await expect(commitToBranch(ws, agent.dir, { name: 'b', message: 'm' })).rejects.toMatchObject({ detail: ['lib'] });
  expect((await delegate('cat lib/f', ws, { base: 'HEAD' })).output).toBe('one\n');
});

test('LFS files have their real content, in the worktree, the patch and a branch', { tags: 'system' }, async () => {
  const { root, ws, sh, delegate } = await project();
  sh('git lfs install --local; git lfs track "*.bin"; echo real > big.bin; git add -A; git commit -qm lfs');
  const agent = await delegate('git status -s; cat big.bin; rm big.bin; git checkout -q big.bin; echo more >> big.bin');
  expect(agent.output).toBe('real\n');
  await commitToBranch(ws, agent.dir, { name: 'result', message: 'More' });
  expect(sh('git show result:big.bin')).toContain('git-lfs');
  expect(sh('git show result:big.bin | git lfs smudge')).toBe('real\nmore\n');
  await applyPatch(ws, agent.dir);
  expect(read(root, 'big.bin')).toBe('real\nmore\n');
  expect((await delegate('cat big.bin', ws, { base: 'main' })).output).toBe('real\n');
});

test('a base is a commit without uncommitted work', async () => {
  const { ws, sh, delegate } = await project({ a: 'first\n' });
  sh('echo second > a; git commit -qam second; echo dirty > a; echo new > b');
  const agent = await delegate('cat *; git status -s; git log --format=%s', ws, { base: 'HEAD~' });
  expect(agent.output).toBe('first\nfirst\n');
  for (const base of ['nope', '--all', '', 'HEAD:a']) {
    await expect(takeSnapshot(ws, { base })).rejects.toMatchObject({ code: 'usage' });
  }
});

test('a snapshot in the middle of a merge shows what changes after it', async () => {
  const { sh, open } = await project({ a: 'base\n' });
  sh(
    'git checkout -qb side; echo side > a; git commit -qam side; git checkout -q main; echo main > a; git commit -qam main',
  );
  sh('git merge side || true');
  const ws = await open();
  expect(ws.repository.operation).toBe('merge');
  const before = await takeSnapshot(ws);
  sh('echo main > a');
  expect(await changedFiles(ws, before.tree, (await takeSnapshot(ws)).tree)).toEqual([
    { path: 'a', added: 0, removed: 4 },
  ]);
});

test('six agents start at once while the user runs git', async () => {
  const { root, env, start } = await project();
  const user = execa('sh', ['-ec', 'while [ ! -e ../stop ]; do git add -A; git status; git gc -q --prune=now; done'], {
    cwd: root,
    env,
    extendEnv: false,
  });
  const agents = await Promise.all(Array.from({ length: 6 }, () => start())).finally(() =>
    write(root, { '../stop': '' }),
  );
  expect((await user).stderr).toBe('');
  expect(new Set(agents.map((agent) => agent.path)).size).toBe(6);
  for (const agent of agents) expect(contents(agent.path)).toEqual(contents(root));
});

test('only a folder outside any repository has none', async () => {
  const { top, root, env, sh } = await project({ 'deep/a': '' });
  expect(await findRepository(top, env)).toBeNull();
  expect([projectRoot(join(root, 'deep')), projectRoot(top)]).toEqual([root, top]);
  await expect(findRepository(root, { ...env, PATH: top })).rejects.toThrow('git is not on the PATH');
  const gitThat = (name: string, script: string) => {
    write(top, { [`${name}/git`]: `#!/bin/sh\n${script}\n` });
    sh(`chmod +x ../${name}/git`);
    return findRepository(root, { ...env, PATH: join(top, name) });
  };
  await expect(gitThat('old', 'echo git version 2.34.1')).rejects.toThrow('install git 2.38');
  const foreign = `GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${sh('command -v git').trim()} "$@"`;
  await expect(gitThat('foreign', foreign)).rejects.toThrow(`safe.directory ${root}`);
});

test('a file that has become a repository of its own is seen at once', async () => {
  const { ws, sh, delegate } = await project({ a: 'a\n', z: 'z\n' });
  await takeSnapshot(ws);
  sh('rm a; git init -q a; echo inner > a/file');
  expect((await delegate('cat a/file z')).output).toBe('inner\nz\n');
});
