import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MuError } from '../../util/errors.ts';
import { type GitPlace, git, userGit, withIndex, withVariables } from '../git.ts';
import { listFiles, recordFiles, writeTree } from '../index-file.ts';
import { joinRecords, toGitPath, toText } from '../paths.ts';
import { resolveCommit } from '../questions.ts';
import type { Workspace } from '../repository.ts';
import type { Snapshot } from '../shapes.ts';
import { openStore, withScratch } from '../store.ts';

const wholeTree = { config: ['core.sparseCheckout=false'] };

/**
 * Reads `commit` with the user's git, and so their filters and line endings, into an index and a folder in `scratch`.
 * What a partial clone fetches goes there too. Only `writing` puts new objects into the user's repository.
 */
export async function openCommit(ws: Workspace, checkout: string, commit: string | null, scratch: string, folder = '') {
  const files = join(scratch, 'files', folder);
  const fetched = join(scratch, `objects-${randomUUID()}`);
  for (const path of [files, join(fetched, 'info')]) mkdirSync(path, { recursive: true });
  const writing = withVariables(userGit(files, ws.env), {
    GIT_DIR: join(checkout, '.git'),
    GIT_WORK_TREE: files,
    GIT_INDEX_FILE: join(scratch, randomUUID()),
  });
  const objects = await git(writing, ['rev-parse', '--path-format=absolute', '--git-path', 'objects']);
  writeFileSync(join(fetched, 'info/alternates'), objects, 'latin1');
  const place = withVariables(writing, { GIT_OBJECT_DIRECTORY: fetched });
  await git(place, ['read-tree', commit ?? '--empty'], wholeTree);
  const records = (await listFiles(place, '--stage')).map((record) => {
    const [mode, id = ''] = record.split(' ', 2);
    return { path: record.slice(record.indexOf('\t') + 1), id, isSubmodule: mode === '160000' };
  });
  return {
    place,
    writing,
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
      // Unlike `checkOut`, this fetches all that a partial clone lacks in one request.
      await git(opened.place, ['read-tree', '--reset', '-u', commit], wholeTree);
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
