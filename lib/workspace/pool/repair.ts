// A store, and a slot's index and filling, are caches. They are not looked at until something has failed.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import type { Environment } from '../../util/environment.ts';
import { messageOf } from '../../util/errors.ts';
import { listFolder, remove, unlessMissing, writeJson } from '../../util/files.ts';
import { type GitPlace, git, privateGit } from '../git.ts';
import { editIndex, writeTree } from '../index-file.ts';
import type { Workspace } from '../repository.ts';
import { takeSnapshot } from '../snapshot/snapshot.ts';
import { storeFolder } from '../store.ts';
import { findIgnored } from './copies.ts';
import { type Filling, readFilling, type Slot, slotOf, type Worktree } from './slots.ts';

export const succeeds = (place: GitPlace, args: string[]): Promise<boolean> =>
  git(place, args).then(
    () => true,
    () => false,
  );

function isSound(object: string): boolean {
  const bytes = unlessMissing(() => readFileSync(object));
  try {
    return bytes === undefined || inflateSync(bytes).length > 0;
  } catch {
    return false;
  }
}

/** Git never writes an object again whose file exists, so the next snapshot brings back only those that are gone. */
export async function removeDamagedObjects(store: string, env: Environment): Promise<void> {
  const objects = join(store, 'objects');
  const named = (folder: string, pattern: RegExp): string[] =>
    listFolder(folder).flatMap((name) => (pattern.test(name) ? join(folder, name) : []));
  for (const folder of named(objects, /^[\da-f]{2}$/))
    for (const object of named(folder, /^[\da-f]{38}$/)) if (!isSound(object)) remove(object);
  for (const index of named(join(objects, 'pack'), /^pack-.*\.idx$/)) {
    if (await succeeds(privateGit(store, store, env), ['verify-pack', index])) continue;
    for (const ending of ['idx', 'pack', 'rev']) remove(index.replace(/idx$/, ending));
  }
  // It would vouch for objects that are gone.
  remove(join(store, 'index'));
}

/** Makes a filled slot's filling again from its index, and its index from its filling. Its files are only read. */
async function repairSlot(ws: Workspace, slot: Slot): Promise<void> {
  if (!existsSync(slot.filling)) return;
  const tree = readFilling(slot)?.tree;
  if (tree === undefined) {
    const [tree, { copies }] = [await editIndex(ws, slot, (place) => writeTree(ws, place)), await findIgnored(ws, [])];
    return writeJson(slot.filling, { tree, copies, indexStamp: '' } satisfies Filling);
  }
  await editIndex(ws, slot, (place) => git(place, ['read-tree', tree]));
}

/**
 * Tries `work` again after a failure, with the caches repaired. What the checkout still has is stored anew, and so is
 * the commit `head`, from which the files may have come.
 */
export async function withRepair<T>(
  ws: Workspace,
  worktree: Worktree | null,
  work: () => Promise<T>,
  head?: string | null,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // Nothing is damaged then, and nothing could be made again.
    if (/no space left/i.test(messageOf(error))) throw error;
    try {
      await removeDamagedObjects(storeFolder(ws), ws.env);
      await takeSnapshot(ws);
      if (head) await takeSnapshot(ws, { base: head });
      if (worktree) await repairSlot(ws, slotOf(worktree));
    } catch {
      throw error;
    }
    return work();
  }
}
