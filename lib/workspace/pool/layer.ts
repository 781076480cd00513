// A sealed agent's worktree is the upper layer of an overlay, which leaves marks in it.
import { mkdirSync, readdirSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { type GitPath, inspector, onDisk, parentsOf } from '../paths.ts';
import { generationOf } from './generations.ts';
import type { Slot } from './slots.ts';

/** The marks of ignored files and folders of the user's that were deleted: devices of the same names. */
export function listDeletions(slot: Slot): GitPath[] {
  const tops = generationOf(slot)?.tops ?? [];
  const look = inspector(slot.files);
  return [...new Set([...tops, ...tops.flatMap(parentsOf)])].filter((path) => look(path)?.isCharacterDevice());
}

/**
 * A folder that was deleted and made again hides the user's files below it, by an attribute that Node cannot remove.
 * So those of `folders` that were made since the last fill are replaced, with their content.
 */
export function uncoverFolders(slot: Slot, folders: Iterable<GitPath>): void {
  if (!statSync(slot.work, { throwIfNoEntry: false })) return;
  const filledAt = statSync(slot.exclude, { bigint: true, throwIfNoEntry: false })?.mtimeNs ?? 0n;
  const look = inspector(slot.files);
  for (const folder of folders) {
    const stats = look(folder);
    if (!stats?.isDirectory() || stats.birthtimeNs < filledAt) continue;
    const [old, anew] = [onDisk(slot.files, folder), `${folder}.mu-uncovered`];
    mkdirSync(onDisk(slot.files, anew), Number(stats.mode));
    for (const name of readdirSync(old, 'latin1'))
      renameSync(onDisk(slot.files, `${folder}/${name}`), onDisk(slot.files, `${anew}/${name}`));
    rmdirSync(old);
    renameSync(onDisk(slot.files, anew), old);
  }
}
