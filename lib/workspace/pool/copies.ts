// Ignored files that a build needs. They are copies, since an install through a link would damage the user's.

import { createHash } from 'node:crypto';
import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { isInside, listFolder, readText, remove, stampOf } from '../../util/files.ts';
import { run, together, userGit } from '../git.ts';
import { listFiles } from '../index-file.ts';
import { isWithin, parentsOf, splitRecords, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { ignoreOptions } from '../snapshot/snapshot.ts';
import { erase } from './erase.ts';
import { relocate } from './relocate.ts';
import type { Slot } from './slots.ts';

/** File systems take their time stamps from a clock that ticks at least this often. */
const tickMs = 10;
const copyOptions = process.platform === 'darwin' ? ['-cRPp'] : ['-RP', '--preserve=mode,timestamps', '--reflink=auto'];

const isDependency = (name: string): boolean =>
  settings.dependencies.some((pattern) =>
    pattern.startsWith('*') ? name.endsWith(pattern.slice(1)) : name === pattern,
  );

async function findCopiesIn(ws: Workspace, folder: string): Promise<string[]> {
  const cwd = join(ws.repository.root, folder);
  if (!existsSync(join(cwd, '.git'))) return [];
  const matching = async (...rules: string[]) => {
    const paths = await listFiles(userGit(cwd, ws.env), '--others', '--ignored', '--directory', ...rules);
    return paths.map((path) => toText(path).replace(/\/$/, ''));
  };
  const [ignored, included] = await together(
    matching(...ignoreOptions),
    existsSync(join(cwd, '.worktreeinclude')) ? matching('--exclude-from=.worktreeinclude') : [],
  );
  const [ignoredSet, includedSet] = [new Set(ignored), new Set(included)];
  const wanted = new Set([
    ...ignored.filter((path) => isDependency(basename(path)) || isWithin(includedSet, path)),
    ...included.filter((path) => isWithin(ignoredSet, path)),
  ]);
  return [...wanted]
    .filter((path) => !parentsOf(path).some((parent) => wanted.has(parent)))
    .filter((path) => existsSync(join(cwd, path)) && !isInside(join(cwd, path), ws.home))
    .map((path) => join(folder, path));
}

export async function findCopies(ws: Workspace, submodules: string[]): Promise<string[]> {
  return (await together(...['', ...submodules].map((folder) => findCopiesIn(ws, folder)))).flat();
}

/** The paths in `folder`, itself included as '', whose inode has changed since `stamp` was written. */
async function changedSince(ws: Workspace, folder: string, stamp: string): Promise<string[]> {
  const found = await run({ cwd: folder, env: ws.env }, 'find', ['.', '-cnewer', stamp, '-print0'], { answers: [1] });
  return splitRecords(toText(found)).map((path) => path.slice('./'.length));
}

/** The names that only one of two folders has. */
function unsharedNames(one: string, other: string): string[] {
  const rest = new Set(listFolder(other));
  return [...listFolder(one).filter((name) => !rest.delete(name)), ...rest];
}

/** The top-level entries of a copied folder in which the user or an agent has changed anything. */
async function staleEntries(ws: Workspace, source: string, copy: string, stamp: string): Promise<string[]> {
  const changed = await together(changedSince(ws, source, `${stamp}.began`), changedSince(ws, copy, stamp));
  const entries = changed.flat().flatMap((path) => path.split('/')[0] || []);
  return [...new Set([...entries, ...unsharedNames(source, copy)])];
}

/** An inode's number is not enough: a link that replaces the folder may be given the same one. */
function identityOf(folder: string): string {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats?.isDirectory() ? `${stats.ino}@${stats.birthtimeMs}` : 'none';
}

const isRealFolder = (path: string): boolean => identityOf(path) !== 'none';

const stampFile = (slot: Slot, path: string): string =>
  join(slot.stamps, createHash('sha256').update(path).digest('hex'));
const versionOf = (file: string): string => stampOf(statSync(file));

/** Whether the copy of a single file, such as `.env`, has been written since it was made. */
export const isEditedCopy = (slot: Slot, path: string): boolean =>
  readText(stampFile(slot, path)) !== versionOf(join(slot.files, path));

/** The paths in a copied folder, relative to it, that were written, made or removed since it was copied. */
export async function editedEntries(ws: Workspace, slot: Slot, path: string): Promise<string[]> {
  const [source, copy] = [join(ws.repository.root, path), join(slot.files, path)];
  if (!isRealFolder(copy)) return listFolder(source);
  const edited = (await changedSince(ws, copy, stampFile(slot, path))).flatMap((inner) =>
    isRealFolder(join(copy, inner))
      ? unsharedNames(join(source, inner), join(copy, inner)).map((name) => join(inner, name))
      : inner,
  );
  return [...new Set(edited)].sort();
}

/** Brings one copy up to date. A change to `node_modules/.cache` costs a copy of that entry, not of the folder. */
export async function refreshCopy(ws: Workspace, slot: Slot, path: string): Promise<void> {
  const [source, copy] = [realpathSync(join(ws.repository.root, path)), join(slot.files, path)];
  const stamp = stampFile(slot, path);
  const isFolder = statSync(source).isDirectory();
  const identity = () => [source, copy].map(identityOf).join();
  const began = new Date(Date.now() - tickMs);
  const stale = isFolder && readText(stamp) === identity() ? await staleEntries(ws, source, copy, stamp) : undefined;
  if (stale?.length === 0) return;
  remove(stamp);
  for (const entry of stale ?? ['']) await erase(join(copy, entry), ws.env);
  mkdirSync(isFolder ? copy : dirname(copy), { recursive: true });
  mkdirSync(slot.stamps, { recursive: true });
  if (!isFolder) {
    copyFileSync(source, copy, constants.COPYFILE_FICLONE);
    writeFileSync(stamp, versionOf(copy));
    return delay(tickMs);
  }
  const entries = listFolder(source).filter((name) => stale?.includes(name) ?? true);
  if (entries.length > 0) {
    await run({ cwd: source, env: ws.env }, 'cp', [...copyOptions, '--', ...entries, copy]);
    await relocate(
      ws,
      slot.files,
      entries.map((name) => join(copy, name)),
    );
  }
  writeFileSync(`${stamp}.began`, '');
  utimesSync(`${stamp}.began`, began, began);
  writeFileSync(stamp, identity());
  // The agent's first write must bear a later time than the stamp.
  await delay(tickMs);
}
