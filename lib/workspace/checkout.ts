import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, remove, writeJson } from '../os/files.ts';
import { createAgentGit, readUserSetup } from './agent-git.ts';
import { collectTree } from './collect.ts';
import { findCopies, refreshCopy } from './copies.ts';
import { erase } from './erase.ts';
import { git, together, withIndex } from './git.ts';
import { editIndex, listFiles } from './index-file.ts';
import { exactPattern, type GitPath, isWithin, onDisk, parentsOf, statOf, toGitPath, toText } from './paths.ts';
import type { Workspace } from './repository.ts';
import { type Filling, type Slot, slotOf, type Worktree } from './slots.ts';
import type { Snapshot } from './snapshot.ts';
import { openStore, pinTree } from './store.ts';

export { relocateEnvironment } from './relocate.ts';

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
async function removeLeftovers(ws: Workspace, slot: Slot, wanted: string[]): Promise<string[]> {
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
  return copies.map(toText);
}

async function fill(ws: Workspace, slot: Slot, snapshot: Snapshot, tree: string): Promise<string[]> {
  const [, wanted, user] = await together(
    resetFiles(ws, slot, tree),
    findCopies(ws, snapshot.submodules),
    readUserSetup(ws),
    erase(join(slot.files, '.git'), ws.env),
  );
  writeFileSync(slot.exclude, user.excludes + wanted.map((copy) => `${exactPattern(copy)}\n`).join(''));
  const [copies] = await together(removeLeftovers(ws, slot, wanted), createAgentGit(ws, slot, snapshot, user));
  for (const copy of copies) await refreshCopy(ws, slot, copy);
  for (const folder of [ws.repository.subdirectory, ...snapshot.submodules]) {
    if (!existsSync(join(slot.files, folder))) mkdirSync(join(slot.files, folder), { recursive: true });
  }
  return copies;
}

/** Readies a worktree for an agent. Its root folder stays, since a warm backend may be standing in it. */
export async function fillWorktree(
  ws: Workspace,
  worktree: Worktree,
  snapshot: Snapshot,
  options: { tree?: string } = {},
): Promise<void> {
  const tree = options.tree ?? snapshot.tree;
  const slot = slotOf(worktree);
  remove(slot.filling);
  const copies = await fill(ws, slot, snapshot, tree).catch(async () => {
    // The previous agent left something that git cannot undo, such as a folder without permissions.
    const everything = [slot.index, slot.stamps, ...listFolder(slot.files).map((name) => join(slot.files, name))];
    for (const path of everything) await erase(path, ws.env);
    return fill(ws, slot, snapshot, tree);
  });
  writeJson(slot.filling, { tree, copies } satisfies Filling);
}

/** Puts the files back to `tree`. Ignored files and the agent's `.git` stay. */
export async function restoreTree(ws: Workspace, worktree: Worktree, tree: string): Promise<void> {
  // Collecting brings new files into the index, which is how git knows to remove them.
  if ((await collectTree(ws, worktree)) !== tree) await resetFiles(ws, slotOf(worktree), tree);
}
