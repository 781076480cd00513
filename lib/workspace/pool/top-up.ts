// A spare's worktree is filled ahead. When its task comes, only the user's latest edits are written into it.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { git, together, withIndex } from '../git.ts';
import { editIndex, listModified } from '../index-file.ts';
import { type GitPath, joinRecords, splitRecords, statOf } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { openStore, pinTree, withScratch } from '../store.ts';
import { readUserSetup, type UserSetup } from './agent-git.ts';
import { findCopies } from './copies.ts';
import type { Ahead, Slot } from './slots.ts';

/** Git's time to match paths grows with the square of their number. */
const mostNamedFiles = 100;

/** What a worktree takes from the user besides their snapshot: ignored paths to copy, and git settings. */
export type Extras = [copies: string[], setup: UserSetup];

export const readExtras = (ws: Workspace, submodules: string[]): Promise<Extras> =>
  together(findCopies(ws, submodules), readUserSetup(ws));

function originOf({ head, branch, submodules }: Snapshot, [copies, { config, refs, excludes }]: Extras): string {
  return createHash('sha256')
    .update(JSON.stringify([head, branch, submodules, copies, [...config], refs, excludes]))
    .digest('hex');
}

const changedAt = (slot: Slot, folder: GitPath): string => String(statOf(slot.files, folder)?.ctimeNs);

export function markAhead(slot: Slot, snapshot: Snapshot, extras: Extras, folders: GitPath[]): Ahead {
  const times = ['.', '.git', ...folders].map((folder): [string, string] => [folder, changedAt(slot, folder)]);
  return { origin: originOf(snapshot, extras), submodules: snapshot.submodules, folders: times };
}

/** Gives the user's extras as they are now, if nobody has touched the idle worktree. It needs no snapshot. */
export async function inspectIdle(ws: Workspace, slot: Slot, ahead: Ahead): Promise<Extras | undefined> {
  const looking = together(
    readExtras(ws, ahead.submodules),
    // On one core, since the snapshot is still being written.
    listModified(withIndex(openStore(ws, slot.files), slot.index), ['core.preloadIndex=false']),
  );
  const hasSameFolders = ahead.folders.every(([folder, time]) => changedAt(slot, folder) === time);
  const [extras, modified] = await looking;
  return hasSameFolders && modified.length === 0 ? extras : undefined;
}

/** Whether the worktree's `.git` and copies are those that this snapshot would get. */
export function fitsAhead(ahead: Ahead, snapshot: Snapshot, extras: Extras): boolean {
  return originOf(snapshot, extras) === ahead.origin && extras[1].config.get('core.sparsecheckout') !== 'true';
}

/** Brings the files from one tree to another. */
export async function topUp(ws: Workspace, slot: Slot, from: string, to: string): Promise<void> {
  if (from === pinTree(ws, to)) return;
  const records = splitRecords(await git(openStore(ws), ['diff-tree', '-r', '-z', '--name-status', from, to]));
  const edited = records.filter((_, index) => records[index - 1] === 'M' && index % 2 === 1);
  if (edited.length < records.length / 2 || edited.length > mostNamedFiles)
    return void (await editIndex(ws, slot, (place) => git(place, ['read-tree', '-m', '-u', from, to])));
  // The index has these paths and may stay behind, as it does after an agent's edits. That spares a pass over all files.
  const restoring = [
    '--literal-pathspecs',
    'restore',
    `--source=${to}`,
    '--pathspec-from-file=-',
    '--pathspec-file-nul',
  ];
  await withScratch(ws, (scratch) =>
    git(withIndex(openStore(ws, slot.files), join(scratch, 'index')), restoring, { input: joinRecords(edited) }),
  );
}
