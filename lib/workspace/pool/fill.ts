import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson, remove, writeJson } from '../../os/files.ts';
import { git, together, withIndex } from '../git.ts';
import { editIndex, listFiles, listModified } from '../index-file.ts';
import { exactPattern, type GitPath, isWithin, onDisk, parentsOf, statOf, toGitPath, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { openStore, pinTree } from '../store.ts';
import { createAgentGit, readUserSetup, type UserSetup } from './agent-git.ts';
import { collectTree } from './collect.ts';
import { findCopies, refreshCopy } from './copies.ts';
import { erase } from './erase.ts';
import { type Filling, type Slot, slotOf, type Worktree } from './slots.ts';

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

interface Wanted {
  snapshot: Snapshot;
  tree: string;
  /** The user's ignored paths to copy, and their git settings. */
  user: Promise<[copies: string[], setup: UserSetup]>;
}

const changedAt = (slot: Slot, folder: GitPath): string => String(statOf(slot.files, folder)?.ctimeNs);

async function originOf({ snapshot: { head, branch, submodules }, user }: Wanted): Promise<string> {
  const [copies, { config, refs, excludes }] = await user;
  return createHash('sha256')
    .update(JSON.stringify([head, branch, submodules, copies, [...config], refs, excludes]))
    .digest('hex');
}

async function fillAfresh(ws: Workspace, slot: Slot, { snapshot, tree, user }: Wanted): Promise<Layout> {
  const [, [wanted, setup]] = await together(resetFiles(ws, slot, tree), user, erase(join(slot.files, '.git'), ws.env));
  writeFileSync(slot.exclude, setup.excludes + wanted.map((copy) => `${exactPattern(copy)}\n`).join(''));
  const [layout] = await together(removeLeftovers(ws, slot, wanted), createAgentGit(ws, slot, snapshot, setup));
  return layout;
}

/** Writes only the user's latest edits into a worktree that was filled ahead, if nothing else has changed on either side. */
async function topUp(
  ws: Workspace,
  slot: Slot,
  wanted: Wanted,
  { tree, copies, ahead }: Filling,
): Promise<Layout | undefined> {
  if (!ahead?.folders.every(([folder, time]) => changedAt(slot, folder) === time)) return undefined;
  return editIndex(ws, slot, async (place) => {
    const [modified, origin, [, { config }]] = await together(listModified(place), originOf(wanted), wanted.user);
    if (modified.length > 0 || origin !== ahead.origin || config.get('core.sparsecheckout') === 'true')
      return undefined;
    if (tree !== wanted.tree) await git(place, ['read-tree', '-m', '-u', tree, wanted.tree]);
    pinTree(ws, wanted.tree);
    return { copies, folders: [] };
  });
}

/**
 * Readies a worktree for an agent. Its root folder stays, since a warm backend may be standing in it.
 * `ahead` is for a spare, and makes the one fill that follows quicker.
 */
export async function fillWorktree(
  ws: Workspace,
  worktree: Worktree,
  snapshot: Snapshot,
  options: { tree?: string; ahead?: boolean } = {},
): Promise<void> {
  const slot = slotOf(worktree);
  const before = options.ahead ? undefined : readJson<Filling>(slot.filling);
  remove(slot.filling);
  const user = together(findCopies(ws, snapshot.submodules), readUserSetup(ws));
  // Its failure is told where it is awaited.
  user.catch(() => {});
  const wanted = { snapshot, tree: options.tree ?? snapshot.tree, user };
  const fill = (): Promise<Layout> => fillAfresh(ws, slot, wanted).then(finish);
  const finish = async (layout: Layout): Promise<Layout> => {
    for (const copy of layout.copies) await refreshCopy(ws, slot, copy);
    for (const folder of [ws.repository.subdirectory, ...snapshot.submodules]) {
      if (!existsSync(join(slot.files, folder))) mkdirSync(join(slot.files, folder), { recursive: true });
    }
    return layout;
  };
  const quick = before && (await topUp(ws, slot, wanted, before).catch(() => undefined));
  const { copies, folders } = await (quick ? finish(quick) : fill()).catch(async () => {
    // The previous agent left something that git cannot undo, such as a folder without permissions.
    const everything = [slot.index, slot.stamps, ...listFolder(slot.files).map((name) => join(slot.files, name))];
    for (const path of everything) await erase(path, ws.env);
    return fill();
  });
  const times = (): [string, string][] => ['.', '.git', ...folders].map((folder) => [folder, changedAt(slot, folder)]);
  const ahead = options.ahead ? { origin: await originOf(wanted), folders: times() } : undefined;
  writeJson(slot.filling, { tree: wanted.tree, copies, ahead } satisfies Filling);
}

/** Puts the files back to `tree`. Ignored files and the agent's `.git` stay. */
export async function restoreTree(ws: Workspace, worktree: Worktree, tree: string): Promise<void> {
  // Collecting brings new files into the index, which is how git knows to remove them.
  if ((await collectTree(ws, worktree)) !== tree) await resetFiles(ws, slotOf(worktree), tree);
}
