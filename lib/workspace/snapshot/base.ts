import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { MuError } from '../../util/errors.ts';
import { type GitPlace, git, userGit, withIndex, withVariables } from '../git.ts';
import { listFiles, recordFiles, writeTree } from '../index-file.ts';
import { joinRecords, toGitPath, toText } from '../paths.ts';
import { resolveCommit } from '../questions.ts';
import type { Workspace } from '../repository.ts';
import { openStore, withScratch } from '../store.ts';
import type { Snapshot } from './snapshot.ts';

/** The user's git, with their filters and line endings, but with an index and files in `scratch`. */
export async function openCommit(ws: Workspace, checkout: string, commit: string | null, scratch: string, folder = '') {
  const files = join(scratch, 'files', folder);
  mkdirSync(files, { recursive: true });
  const place: GitPlace = withVariables(userGit(files, ws.env), {
    GIT_DIR: join(checkout, '.git'),
    GIT_WORK_TREE: files,
    GIT_INDEX_FILE: join(scratch, randomUUID()),
  });
  await git(place, ['read-tree', commit ?? '--empty'], { config: ['core.sparseCheckout=false'] });
  const records = (await listFiles(place, '--stage')).map((record) => {
    const [mode, id = ''] = record.split(' ', 2);
    return { path: record.slice(record.indexOf('\t') + 1), id, isSubmodule: mode === '160000' };
  });
  return {
    place,
    paths: records.filter((record) => !record.isSubmodule).map((record) => record.path),
    submodules: records.filter((record) => record.isSubmodule),
  };
}

export async function checkOut(place: GitPlace, paths: string[]): Promise<void> {
  await git(place, ['checkout-index', '-z', '--stdin'], { input: joinRecords(paths) });
}

/** Checks the commit out, because what git stores is not what a user sees where filters apply. */
export async function snapshotOfCommit(ws: Workspace, ref: string): Promise<Snapshot> {
  const head = await resolveCommit(ws, ref);
  if (!head)
    throw new MuError('usage', `${ref} is not a commit in this repository; give --base a branch, tag or commit.`);
  return withScratch(ws, async (scratch) => {
    const store = withIndex(openStore(ws, join(scratch, 'files')), join(scratch, 'index'));
    const submodules: string[] = [];
    const expand = async (folder: string, commit: string): Promise<void> => {
      const opened = await openCommit(ws, join(ws.repository.root, folder), commit, scratch, folder);
      await checkOut(opened.place, opened.paths);
      const prefix = folder && toGitPath(`${folder}/`);
      await recordFiles(
        store,
        opened.paths.map((path) => prefix + path),
      );
      for (const { path, id } of opened.submodules) {
        const submodule = toText(prefix + path);
        submodules.push(submodule);
        if (existsSync(join(ws.repository.root, submodule, '.git'))) await expand(submodule, id);
      }
    };
    await expand('', head);
    return { tree: await writeTree(ws, store), head, branch: null, submodules };
  });
}
