// Build tools compare a source's time with its output's. The outputs are the user's, so a source that is as the user has
// it gets the user's time, and any other a later one.
import { lstatSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../util/files.ts';
import { runProgram } from '../../util/run.ts';
import { git, runOnPaths } from '../git.ts';
import { editIndex } from '../index-file.ts';
import { foldersOf, type GitPath, inspector, joinRecords, onDisk, parentsOf, statOf } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { storeFolder } from '../store.ts';
import type { Slot } from './slots.ts';

/** Where the fields of an entry begin and end, in version 2 of git's index, which is all that mu writes. */
const fields = { ctime: [0, 8], mtime: [8, 16], mode: [24, 28], blob: [40, 60], name: [62] } as const;
const field = (entry: string, name: keyof typeof fields): string => entry.slice(fields[name][0], fields[name][1]);

/** An index's entries, with one character per byte. No git command prints their times in a form meant for programs. */
function readIndex(file: string): Map<GitPath, string> {
  const bytes = unlessMissing(() => readFileSync(file));
  const entries = new Map<GitPath, string>();
  if (!bytes || bytes.length < 12 || bytes.readUInt32BE(4) !== 2) return entries;
  const text = bytes.toString('latin1');
  for (let at = 12, left = bytes.readUInt32BE(8); left > 0 && at < text.length; left--) {
    const entry = text.slice(at, text.indexOf('\0', at + fields.name[0]));
    entries.set(field(entry, 'name'), entry);
    at += (entry.length + 8) & ~7;
  }
  return entries;
}

/** The files in the slot's index. */
export const trackedPaths = (slot: Slot): GitPath[] => [...readIndex(slot.index).keys()];

const touch = ({ env }: Workspace, slot: Slot, paths: GitPath[]): Promise<string> =>
  runOnPaths({ cwd: slot.files, env }, ['touch', '-ch', '--'], paths);

/** The folders whose lists of files change when these paths come or go. */
const foldersAround = (paths: GitPath[]): Set<GitPath> => new Set(paths.length > 0 ? ['.', ...foldersOf(paths)] : []);

/** Call it after a fill. Folders get the user's times too if there are `outputs` to compare them with. */
export async function stampLikeUsers(ws: Workspace, slot: Slot, outputs: boolean): Promise<void> {
  const { root } = ws.repository;
  const [users, own] = [readIndex(join(storeFolder(ws), 'index')), readIndex(slot.index)];
  const [same, other]: [GitPath[], GitPath[]] = [[], []];
  const onOneSide = [...users.keys()].filter((path) => !own.has(path));
  for (const [path, entry] of own) {
    const theirs = users.get(path) ?? '';
    const equal = (name: keyof typeof fields): boolean => field(entry, name) === field(theirs, name);
    const isLink = field(entry, 'mode').charCodeAt(2) === 0xa0;
    if (!theirs) onOneSide.push(path);
    if (!equal('blob')) other.push(path);
    else if (!equal('mtime') && !isLink) same.push(path);
  }
  if (same.length + other.length > 0) {
    // Only cp keeps the nanoseconds, which cargo compares. A file for which it fails is left new, and is built again.
    await touch(ws, slot, [...same, ...other]);
    const copying = ['cp', '-L', '--attributes-only', '--parents', '--preserve=timestamps', '-t', slot.files, '--'];
    const input = Buffer.from(joinRecords(same), 'latin1');
    await runProgram(['xargs', '-0r', ...copying], { cwd: root, env: ws.env, input, timeout: 600_000 });
    await editIndex(ws, slot, (place) => git(place, ['update-index', '-q', '--refresh']));
  }
  const changed = foldersAround(onOneSide);
  for (const folder of outputs ? foldersAround([...own.keys()]) : []) {
    const [theirs, ours] = [root, slot.files].map((top) => statOf(top, folder)?.mtimeNs ?? 0n) as [bigint, bigint];
    const micros = theirs / 1000n;
    // Node cuts a time off at the microsecond, after rounding it to a float.
    const time = (Number(micros) + 0.5) / 1e6;
    if (micros && micros !== ours / 1000n && !changed.has(folder)) utimesSync(onDisk(slot.files, folder), time, time);
  }
  await touch(ws, slot, [...changed]);
}

/** Dates the files of a patch after the fill, since a rename or `cp -p` leaves them with an older time. */
export async function stampChanges(ws: Workspace, slot: Slot, paths: GitPath[]): Promise<void> {
  const [filledAt, look] = [lstatSync(slot.exclude, { bigint: true }).mtimeNs, inspector(slot.files)];
  const isOld = (path: GitPath): boolean => (look(path)?.mtimeNs ?? filledAt) < filledAt;
  await touch(ws, slot, [...new Set([...paths, ...paths.flatMap(parentsOf)])].filter(isOld));
}

/**
 * Files whose change git cannot see. It compares whole seconds, and rereads only files with recent times, so it misses
 * a `cp -p` in the second in which a file was stamped.
 */
export function changedUnseen(slot: Slot): GitPath[] {
  const filledAt = Math.floor(lstatSync(slot.exclude).mtimeMs / 1000);
  return [...readIndex(slot.index)].flatMap(([path, entry]) => {
    const ctime = Buffer.from(field(entry, 'ctime'), 'latin1');
    if (ctime.readUInt32BE(0) < filledAt) return [];
    const known = BigInt(ctime.readUInt32BE(0)) * 1_000_000_000n + BigInt(ctime.readUInt32BE(4));
    return statOf(slot.files, path)?.ctimeNs === known ? [] : path;
  });
}
