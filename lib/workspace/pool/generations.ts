// A generation is a frozen copy of the user's ignored files. Sealed agents share it, as the layer below their worktrees.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, statfsSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../util/environment.ts';
import { listFolder, readRecord, readText, remove, unlessDamaged, writeJson } from '../../util/files.ts';
import { withLock } from '../../util/lock.ts';
import { number, texts } from '../../util/stored-fields.ts';
import { run, runOnPaths, together } from '../git.ts';
import { type GitPath, joinRecords, onDisk, outermost, splitRecords } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { takeSnapshot } from '../snapshot/snapshot.ts';
import { repositoryFolder } from '../store.ts';
import type { Ignored } from './copies.ts';
import { erase } from './erase.ts';
import { type Entries, listBelow, type Plan, planGeneration } from './listing.ts';
import { type Slot, slotsIn } from './slots.ts';

export interface Freezing {
  /** The most that is copied besides dependency folders. */
  limitBytes: number;
  /** Secrets, by their full paths. */
  hidden: string[];
}

const shareOfFreeDisk = 0.1;

/** `tops` are the ignored paths as git lists them. The rest is from its `Plan`. */
const aboutSchema = z.object({ tops: texts, bytes: number, leftOut: texts, shown: texts, covered: texts });
export type Generation = z.infer<typeof aboutSchema> & { files: string };

const folderOf = (repo: string): string => join(repo, 'frozen');
const withGenerations = <T>(repo: string, work: () => Promise<T>): Promise<T> =>
  withLock(join(repo, 'frozen-lock'), work, 3_600_000);

function readGeneration(folder: string): Generation | undefined {
  const about = unlessDamaged(() => readRecord(join(folder, 'about.json'), aboutSchema));
  return about && existsSync(join(folder, 'files')) ? { ...about, files: join(folder, 'files') } : undefined;
}

/** The one below this slot's files, if it has one. */
export function generationOf(slot: Slot): Generation | undefined {
  const name = readText(slot.generation);
  return name ? readGeneration(join(folderOf(join(slot.folder, '../..')), name)) : undefined;
}

/** The last used first. */
function listGenerations(repo: string): { folder: string; usedAt: number; isHeld: boolean }[] {
  const held = slotsIn(repo).flatMap((slot) => (existsSync(slot.claim) ? readText(slot.generation) : []));
  return listFolder(folderOf(repo))
    .map((name) => join(folderOf(repo), name))
    .map((folder) => ({ folder, usedAt: statSync(folder).mtimeMs, isHeld: held.includes(basename(folder)) }))
    .sort((one, other) => other.usedAt - one.usedAt);
}

function readEntries(folder: string): Entries {
  const records = splitRecords(readText(join(folder, 'entries')) ?? '');
  return new Map(records.map((record) => [record.slice(record.indexOf('/') + 1), record.split('/', 1)[0] ?? '']));
}

/** Files that an older generation shares are replaced, and never written. */
async function update({ repository, env }: Workspace, files: string, had: Entries, wanted: Entries): Promise<void> {
  const here = { cwd: files, env };
  const stays = (path: GitPath, stamp: string): boolean =>
    wanted.get(path) === stamp || (stamp[0] === 'd' && wanted.get(path)?.[0] === 'd');
  const changed = (kinds: string): GitPath[] =>
    [...wanted].flatMap(([path, stamp]) => (had.get(path) !== stamp && kinds.includes(stamp.charAt(0)) ? path : []));
  const stale = [...had].flatMap(([path, stamp]) => (stays(path, stamp) ? [] : path));
  await runOnPaths(here, ['rm', '-rf', '--'], outermost(stale));
  await runOnPaths(here, ['mkdir', '-p', '--'], changed('d'));
  for (const path of changed('e')) writeFileSync(onDisk(files, path), '');
  const copying = ['cp', '-P', '--parents', '--preserve=timestamps,links', '--reflink=auto', '-t', files, '--'];
  await runOnPaths({ cwd: repository.root, env }, copying, changed('fl'));
  for (const path of changed('d')) {
    const time = Number(wanted.get(path)?.split(' ')[2] ?? 0);
    utimesSync(onDisk(files, path), time, time);
  }
}

/** Starts from the last generation: from that one itself if nobody holds it, and else from links to its files. */
async function build(ws: Workspace, folder: string, plan: (limit: number) => Plan, tops: GitPath[]): Promise<void> {
  const repo = repositoryFolder(ws);
  const draft = join(folderOf(repo), 'draft');
  for (const unfinished of [draft, folder]) await erase(unfinished, ws.env);
  mkdirSync(folderOf(repo), { recursive: true });
  const [last, ...older] = listGenerations(repo);
  const before = last && readGeneration(last.folder);
  const had = last && before ? readEntries(last.folder) : new Map();
  const { bavail, bsize } = statfsSync(repo);
  const { entries, ...about } = plan(shareOfFreeDisk * (bavail * bsize + (before?.bytes ?? 0)));
  const begin = async (): Promise<unknown> => {
    if (!last || had.size === 0) return mkdirSync(join(draft, 'files'), { recursive: true });
    if (!last.isHeld) return renameSync(last.folder, draft);
    mkdirSync(draft);
    return run({ cwd: draft, env: ws.env }, 'cp', ['-al', join(last.folder, 'files'), 'files']);
  };
  await together(begin(), ...older.map(({ folder: one, isHeld }) => isHeld || erase(one, ws.env)));
  remove(join(draft, 'about.json'));
  await update(ws, join(draft, 'files'), had, entries);
  // A source counts as unchanged by what the store knows of the user's file, which must not be older than the outputs.
  await takeSnapshot(ws);
  writeFileSync(join(draft, 'entries'), joinRecords([...entries].map(([path, stamp]) => `${stamp}/${path}`)));
  writeJson(join(draft, 'about.json'), { ...about, tops });
  renameSync(draft, folder);
}

/** Gives the slot a generation of the ignored files as they are now. If nothing has changed, nothing is copied. */
export async function holdGeneration(ws: Workspace, slot: Slot, ignored: Ignored, freezing: Freezing): Promise<void> {
  const { limitBytes, hidden } = freezing;
  const listing = await listBelow(ws, ignored, hidden);
  if (!listing) return;
  const repo = repositoryFolder(ws);
  const name = createHash('sha256')
    .update(`${[limitBytes, ...ignored.copies]}\0${listing}`)
    .digest('hex');
  const folder = join(folderOf(repo), name.slice(0, 16));
  const plan = (room: number): Plan => planGeneration(listing, ignored, Math.min(room, limitBytes));
  await withGenerations(repo, async () => {
    if (!readGeneration(folder)) await build(ws, folder, plan, ignored.all);
    utimesSync(folder, new Date(), new Date());
    writeFileSync(slot.generation, basename(folder));
  });
}

/** Removes the generations that nobody holds, but for the last if it was used after `since`. */
export async function sweepGenerations(repo: string, since: number, env: Environment): Promise<void> {
  if (listFolder(folderOf(repo)).length === 0) return;
  await withGenerations(repo, async () => {
    for (const [rank, { folder, usedAt, isHeld }] of listGenerations(repo).entries()) {
      if (isHeld || (rank === 0 && usedAt > since)) continue;
      remove(join(folder, 'about.json'));
      await erase(folder, env);
    }
  });
}
