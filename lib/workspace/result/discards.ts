import { join } from 'node:path';
import { git, userGit, withIndex } from '../git.ts';
import { readEntries, recordFiles } from '../index-file.ts';
import type { Change } from '../patch/changes.ts';
import { type GitPath, parentsOf, splitRecords, statOf, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { checkOut, openCommit } from '../snapshot/base.ts';
import { openStore, withScratch } from '../store.ts';

const blobOf = (entry: string | null | undefined): string | undefined => entry?.slice('100644 '.length);

/** The blobs of these files as a checkout of `commit` would write them, through the user's filters and line endings. */
function checkedOutBlobs(ws: Workspace, root: string, commit: string, paths: GitPath[]): Promise<Map<GitPath, string>> {
  return withScratch(ws, async (scratch) => {
    const { place } = await openCommit(ws, root, commit, scratch);
    await checkOut(place, paths);
    const store = withIndex(openStore(ws, place.cwd), join(scratch, 'index'));
    await recordFiles(store, paths);
    return new Map([...(await readEntries(store))].map(([path, entry]) => [path, blobOf(entry) ?? '']));
  });
}

/** The changes, with paths relative to the repository at `root`, that lead to what `commit` has. */
async function backToCommit(ws: Workspace, root: string, commit: string | null, changes: Change[]): Promise<Change[]> {
  const listing = commit ? await git(userGit(root, ws.env), ['ls-tree', '-r', '-z', '--full-tree', commit]) : '';
  const committed = new Map(
    splitRecords(listing).map((record) => [record.slice(record.indexOf('\t') + 1), record.split(/[ \t]/, 3)[2]]),
  );
  const changedByUser = changes.filter(({ path, before }) => blobOf(before) !== committed.get(path));
  const unsure = changedByUser.filter(({ path, after }) => after && committed.has(path)).map(({ path }) => path);
  const blobs = commit && unsure.length > 0 ? await checkedOutBlobs(ws, root, commit, unsure) : undefined;
  return changedByUser.filter(({ path, after }) => (after ? blobOf(after) === blobs?.get(path) : !committed.has(path)));
}

/**
 * The files from which `changes` take the user's uncommitted work, as a forgotten `git stash` or `git clean` does:
 * those that go back to their content in `head`, and untracked ones that are deleted, unless they have only moved.
 */
export async function findDiscards(ws: Workspace, head: string | null, changes: Change[]): Promise<string[]> {
  const { root } = ws.repository;
  const added = new Set(changes.flatMap(({ before, after }) => (before ? [] : blobOf(after))));
  const byRepository = new Map<GitPath, Change[]>();
  for (const change of changes) {
    const { path, before, after } = change;
    if (blobOf(before) === blobOf(after) || (!after && added.has(blobOf(before)))) continue;
    const folder = parentsOf(path).findLast((parent) => statOf(root, `${parent}/.git`));
    const prefix = folder ? `${folder}/` : '';
    const group = byRepository.get(prefix) ?? byRepository.set(prefix, []).get(prefix);
    group?.push({ ...change, path: path.slice(prefix.length) });
  }
  const discards: string[] = [];
  for (const [prefix, group] of byRepository) {
    const folder = join(root, toText(prefix));
    const commit = prefix ? (await git(userGit(folder, ws.env), ['rev-parse', '--revs-only', 'HEAD'])).trim() : head;
    for (const { path } of await backToCommit(ws, folder, commit, group)) discards.push(toText(prefix + path));
  }
  return discards.sort();
}
