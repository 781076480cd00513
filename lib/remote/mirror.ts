// A mirror is the host's copy of a caller's repository. Commands run in it as they would in the original.

import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { makeFolders } from '../store/paths.ts';
import { mirrorLock, mirrorRoot } from '../store/remote-paths.ts';
import { prepareHome } from '../store/runs.ts';
import { remove } from '../util/files.ts';
import { type Unlock, withLock } from '../util/lock.ts';
import { git, mirrorGit } from '../workspace/git.ts';
import { createGitDir } from '../workspace/store.ts';
import { tunnelGit } from './git-tunnel.ts';
import type { Forwarded } from './protocol.ts';

const files = {
  config: `[core]
repositoryFormatVersion = 0
[receive]
autogc = false
shallowUpdate = true
[gc]
packRefs = false
autoDetach = false
autoPackLimit = 10
`,
  // The caller's filters and line endings have done their work: the files arrive as they were on its disk.
  'info/attributes': '* -text -eol -filter -ident -working-tree-encoding\n',
};

/** Gives the mirror's lock, which keeps another push from changing the files before the work has its snapshot. */
export async function receivePush(name: string, from: Readable, to: Writable): Promise<Unlock> {
  prepareHome();
  const root = mirrorRoot(name);
  const unlock = await new Promise<Unlock>((locked, failed) => {
    withLock(mirrorLock(root), () => new Promise<void>(locked)).catch(failed);
  });
  createGitDir(join(root, '.git'), files);
  await tunnelGit(mirrorGit(root), ['receive-pack', root], from, to);
  return unlock;
}

/** Makes the mirror look like the caller's checkout, and gives the folder in which the caller stands. */
export async function checkOutPush(name: string, checkout: NonNullable<Forwarded['checkout']>): Promise<string> {
  const { tree, head, branch, subdirectory } = checkout;
  const root = mirrorRoot(name);
  const refs = head && branch ? `${head} refs/heads/${branch}\n` : '';
  createGitDir(join(root, '.git'), { 'packed-refs': refs }, branch ? `ref: refs/heads/${branch}` : (head ?? undefined));
  // A checkout that was killed may have left its lock, and files that the index does not name.
  remove(join(root, '.git/index.lock'));
  await git(mirrorGit(root), ['read-tree', '--reset', '-u', tree]);
  await git(mirrorGit(root), ['clean', '-ffdq']);
  makeFolders(join(root, subdirectory));
  return join(root, subdirectory);
}
