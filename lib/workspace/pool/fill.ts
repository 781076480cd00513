import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson, remove, writeJson } from '../../util/files.ts';
import { git, together, withIndex } from '../git.ts';
import { editIndex, listFiles } from '../index-file.ts';
import { exactPattern, type GitPath, isWithin, onDisk, parentsOf, statOf, toGitPath, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { openStore, pinTree } from '../store.ts';
import { createAgentGit } from './agent-git.ts';
import { indexStamp } from './agent-history.ts';
import { collectTree } from './collect.ts';
import { refreshCopy } from './copies.ts';
import { erase } from './erase.ts';
import { type Filling, type Slot, slotOf, type Worktree } from './slots.ts';
import { type Extras, fitsAhead, inspectIdle, markAhead, readExtras, topUp } from './top-up.ts';

/** The ignored paths that were copied, and the folders that hold the rest. */
interface Layout {
  copies: string[];
  folders: GitPath[];
}

/** Writes only the files that differ from `tree`. */
function resetFiles(ws: Workspace, slot: Slot, tree: string): Promise<string> {
  return editIndex(ws, slot, (place) => git(place, ['read-tree', '--reset', '-u', pinTree(ws, tree)]));
}

function foldersOf(paths: GitPath[]): Set<GitPath> {
  const direct = new Set(paths.map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
  return new Set([...direct].flatMap(parentsOf));
}

/**
 * Removes all that is neither in the index nor a copy, and gives the copies for which the tree leaves room.
 * `git clean` would pass over sockets, pipes and nested `.git` folders.
 */
async function removeLeftovers(ws: Workspace, slot: Slot, wanted: string[]): Promise<Layout> {
  const paths = await listFiles(withIndex(openStore(ws, slot.files), slot.index));
  const [files, folders] = [new Set(paths), foldersOf(paths)];
  const copies = wanted.map(toGitPath).filter((copy) => !folders.has(copy) && !isWithin(files, copy));
  for (const folder of foldersOf(copies)) folders.add(folder);
  for (const path of ['.git', ...copies]) files.add(path);
  const clean = (prefix: GitPath): void => {
    for (const name of readdirSync(onDisk(slot.files, prefix), 'latin1')) {
      const path = prefix + name;
      if (files.has(path)) continue;
      if (folders.has(path) && statOf(slot.files, path)?.isDirectory()) clean(`${path}/`);
      else rmSync(onDisk(slot.files, path), { recursive: true, force: true });
    }
  };
  clean('');
  return { copies: copies.map(toText), folders: [...folders] };
}

interface Filled extends Layout {
  extras: Extras;
}

async function fillAfresh(ws: Workspace, slot: Slot, snapshot: Snapshot, tree: string): Promise<Filled> {
  const [, extras] = await together(
    resetFiles(ws, slot, tree),
    readExtras(ws, snapshot.submodules),
    erase(join(slot.files, '.git'), ws.env),
  );
  const [wanted, setup] = extras;
  writeFileSync(slot.exclude, setup.excludes + wanted.map((copy) => `${exactPattern(copy)}\n`).join(''));
  const [layout] = await together(removeLeftovers(ws, slot, wanted), createAgentGit(ws, slot, snapshot, setup));
  return { ...layout, extras };
}

/** The look at a worktree that was filled ahead. It is undefined where that must be filled afresh. */
export type Inspection = Promise<Extras | undefined>;

/** It can run while the snapshot is taken. */
export async function inspectWorktree(ws: Workspace, worktree: Worktree): Inspection {
  const slot = slotOf(worktree);
  const ahead = readJson<Filling>(slot.filling)?.ahead;
  return ahead && inspectIdle(ws, slot, ahead).catch(() => undefined);
}

/**
 * Readies a worktree for an agent. Its root folder stays, since a warm backend may be standing in it.
 * `ahead` is for a spare, and makes the one fill that follows quicker.
 */
export async function fillWorktree(
  ws: Workspace,
  worktree: Worktree,
  snapshot: Snapshot,
  options: { tree?: string; ahead?: boolean; inspection?: Inspection } = {},
): Promise<void> {
  const slot = slotOf(worktree);
  const { tree = snapshot.tree } = options;
  const before = options.ahead ? undefined : readJson<Filling>(slot.filling);
  const inspection = before && (options.inspection ?? inspectWorktree(ws, worktree));
  remove(slot.filling);

  const quickly = async (): Promise<Filled | undefined> => {
    const extras = await inspection;
    if (!before?.ahead || !extras || !fitsAhead(before.ahead, snapshot, extras)) return undefined;
    await topUp(ws, slot, before.tree, tree);
    return { copies: before.copies, folders: [], extras };
  };
  const fill = async (quick?: Filled): Promise<Filled> => {
    const filled = quick ?? (await fillAfresh(ws, slot, snapshot, tree));
    for (const copy of filled.copies) await refreshCopy(ws, slot, copy);
    for (const folder of [ws.repository.subdirectory, ...snapshot.submodules]) {
      if (!existsSync(join(slot.files, folder))) mkdirSync(join(slot.files, folder), { recursive: true });
    }
    return filled;
  };
  const { copies, folders, extras } = await fill(await quickly().catch(() => undefined)).catch(async () => {
    // The previous agent left something that git cannot undo, such as a folder without permissions.
    const everything = [slot.index, slot.stamps, ...listFolder(slot.files).map((name) => join(slot.files, name))];
    for (const path of everything) await erase(path, ws.env);
    return fill();
  });
  const ahead = options.ahead ? markAhead(slot, snapshot, extras, folders) : undefined;
  writeJson(slot.filling, { tree, copies, ahead, indexStamp: indexStamp(slot) } satisfies Filling);
}

/** Puts the files back to `tree`. Ignored files and the agent's `.git` stay. */
export async function restoreTree(ws: Workspace, worktree: Worktree, tree: string): Promise<void> {
  // Collecting brings new files into the index, which is how git knows to remove them.
  if ((await collectTree(ws, worktree)) !== tree) await resetFiles(ws, slotOf(worktree), tree);
}
