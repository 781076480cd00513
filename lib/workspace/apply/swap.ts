// Puts staged files in place by renames alone, so that going back needs no disk space. Each step can be repeated.
import {
  type BigIntStats,
  chmodSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  unlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../util/errors.ts';
import { type GitPath, inspector, isStorable, onDisk, parentsOf, statOf, toGitPath } from '../paths.ts';
import { findAliases, speller } from '../spelling.ts';
import { conflictError } from './merge.ts';

/** One file's fingerprint before and after; null where there is no file. */
export interface Move {
  path: GitPath;
  before: string | null;
  after: string | null;
}

export interface Swap {
  root: string;
  /** Inside `root`, to be on its file system. It holds `new/PATH` and `old/NUMBER`. */
  staging: string;
  moves: Move[];
  newFolders: GitPath[];
}

/** Tells one version of a file from another. It leaves out the change time, which a rename or a link alters. */
function fingerprint(stats: BigIntStats | undefined): string | null {
  return stats && isStorable(stats) ? `${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.mode}` : null;
}

const backupOf = ({ staging }: Swap, number: number): string => join(staging, 'old', String(number));

function makeParents(root: string, path: GitPath): void {
  mkdirSync(onDisk(root, parentsOf(path).at(-1) ?? ''), { recursive: true });
}

function removeIfEmpty(root: string, folder: GitPath): void {
  try {
    rmdirSync(onDisk(root, folder));
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT', 'ENOTDIR', 'EBUSY', 'EACCES')) throw error;
  }
}

function removeEmptyTree(root: string, folder: GitPath): void {
  if (!statOf(root, folder)?.isDirectory()) return;
  for (const name of readdirSync(onDisk(root, folder), 'latin1')) removeEmptyTree(root, `${folder}/${name}`);
  rmdirSync(onDisk(root, folder));
}

/** Git knows two modes; a file that only its owner could read must stay so. */
function inheritPermissions(folder: string, path: GitPath, old: BigIntStats | undefined): void {
  const staged = statOf(folder, path);
  if (!old?.isFile() || !staged?.isFile()) return;
  const mode = Number(old.mode) & 0o777;
  const executable = Number(staged.mode) & 0o100;
  const wanted = executable === (mode & 0o100) ? mode : executable ? mode | ((mode & 0o444) >> 2) : mode & 0o666;
  if (wanted !== (Number(staged.mode) & 0o777)) chmodSync(onDisk(folder, path), wanted);
}

/** Lists the renames that put the staged files in place. `seen` has the user's files as they were before the merge read them. */
export function planSwap(
  root: string,
  staging: string,
  paths: GitPath[],
  seen: Map<GitPath, BigIntStats | undefined>,
): Swap {
  const staged = join(staging, 'new');
  const [lookStaged, look] = [inspector(staged), inspector(root)];
  const [stagedAliases, aliases] = [findAliases(staged, paths), findAliases(root, paths)];
  const moves = paths.map((path): Move => {
    if (lookStaged(path)) inheritPermissions(staged, path, seen.get(path));
    const before = aliases.has(path) ? null : fingerprint(seen.get(path));
    return { path, before, after: stagedAliases.has(path) ? null : fingerprint(lookStaged(path)) };
  });
  const [removals, writes] = [moves.filter(({ after }) => !after), moves.filter(({ after }) => after)];
  const newFolders = [...new Set(writes.flatMap(({ path }) => parentsOf(path)))].filter(
    (folder) => !look(folder)?.isDirectory(),
  );
  // Removals come first, so that a file can become a folder and a folder a file.
  return { root, staging, moves: [...removals, ...writes], newFolders };
}

/** A link leaves the file in place until its successor takes the name; not every file system has them. */
function backUp(file: Buffer, backup: string): void {
  try {
    linkSync(file, backup);
  } catch {
    renameSync(file, backup);
  }
}

export function swapIn(swap: Swap): void {
  const { root, staging, moves } = swap;
  for (const [number, { path, before, after }] of moves.entries()) {
    const file = onDisk(root, path);
    const stats = statOf(root, path);
    if (fingerprint(stats) !== before) {
      throw conflictError([path], (name) => `${name} changed during the apply, so nothing was changed; try again.`);
    }
    if (!after) renameSync(file, backupOf(swap, number));
    else if (before) backUp(file, backupOf(swap, number));
    else if (stats) removeEmptyTree(root, path);
    else makeParents(root, path);
    if (after) renameSync(onDisk(join(staging, 'new'), path), file);
  }
}

/** Ends an apply: a folder that files have left goes if it is empty, and is renamed if they moved by case alone. */
export function removeEmptiedFolders({ root, moves }: Swap, spared: GitPath): void {
  const left = new Set(moves.flatMap(({ path, after }) => (after ? [] : parentsOf(path))));
  const look = inspector(root);
  for (const folder of [...left].reverse()) if (folder !== spared && look(folder)) removeIfEmpty(root, folder);
  const spell = speller(root);
  for (const folder of new Set(moves.flatMap(({ path, after }) => (after ? parentsOf(path) : [])))) {
    const present = spell(folder);
    if (present !== folder && left.has(present)) renameSync(onDisk(root, present), onDisk(root, folder));
  }
}

/** Goes back from any point of `swapIn`. Files that the user has changed since stay; it gives their backups. */
export function swapOut(swap: Swap): { path: GitPath; backup: string }[] {
  const { root, moves, newFolders } = swap;
  const look = inspector(root);
  for (const { path, before, after } of moves) {
    if (!before && fingerprint(look(path)) === after) unlinkSync(onDisk(root, path));
  }
  for (const folder of newFolders.toReversed()) if (look(folder)) removeIfEmpty(root, folder);
  return moves.flatMap(({ path, before, after }, number) => {
    const backup = backupOf(swap, number);
    if (!statOf('', toGitPath(backup))) return [];
    const stats = inspector(root)(path);
    if (fingerprint(stats) === before) return [];
    const hasRoom = parentsOf(path).every((parent) => statOf(root, parent)?.isDirectory() ?? true);
    if (!hasRoom || (stats && (!after || fingerprint(stats) !== after))) return [{ path, backup }];
    makeParents(root, path);
    renameSync(backup, onDisk(root, path));
    return [];
  });
}
