// New trees in the store, made without touching any files.
import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../../util/files.ts';
import { git, withIndex } from '../git.ts';
import { type Entry, setEntries, writeTree } from '../index-file.ts';
import { type GitPath, splitRecords, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { openStore, pinTree, withScratch } from '../store.ts';
import { type Change, readChanges } from './changes.ts';
import { compareTrees } from './patch.ts';

/** The tree with these entries set or, where null, removed. */
export async function treeWith(ws: Workspace, tree: string, entries: [GitPath, Entry | null][]): Promise<string> {
  if (entries.length === 0) return tree;
  return withScratch(ws, async (scratch) => {
    const place = withIndex(openStore(ws), join(scratch, 'index'));
    await git(place, ['read-tree', tree]);
    await setEntries(place, entries);
    return writeTree(ws, place);
  });
}

/** A stored patch has the contents of its files, which the store may have let go. */
export function loadChanges(ws: Workspace, dir: string, name: string): Change[] {
  const [packs, store] = [join(dir, name, 'objects/pack'), join(openStore(ws).cwd, 'objects/pack')];
  // Git takes a pack for complete once its index is there.
  for (const file of listFolder(packs).sort().reverse()) {
    const draft = join(store, `tmp_${crypto.randomUUID()}`);
    cpSync(join(packs, file), draft);
    renameSync(draft, join(store, file));
  }
  return readChanges(join(dir, name));
}

export function treeWithSide(
  ws: Workspace,
  tree: string,
  changes: Change[],
  side: 'before' | 'after',
): Promise<string> {
  return treeWith(
    ws,
    tree,
    changes.map((change) => [change.path, change[side]]),
  );
}

/** The tree with these paths as `source` has them. */
export async function withVersionsOf(ws: Workspace, tree: string, source: string, paths: GitPath[]): Promise<string> {
  if (paths.length === 0) return tree;
  const { changes } = await compareTrees(ws, tree, source);
  return treeWithSide(
    ws,
    tree,
    changes.filter(({ path }) => paths.includes(path)),
    'after',
  );
}

/** The files in which `to` has gained markers. `mergeTrees` labels its own with commit ids, unlike those in a project's docs. */
export async function filesWithMarkers(ws: Workspace, from: string, to: string): Promise<string[]> {
  const search = ['diff-tree', '-r', '-z', '--name-only', '-G^(<{7,}|>{7,}) [0-9a-f]{40}', from, to];
  return splitRecords(await git(openStore(ws), search)).map(toText);
}

/** Merges trees that each grew from `base`. A file with a conflict keeps its markers. */
export async function mergeTrees(
  ws: Workspace,
  base: string,
  [first = base, ...others]: string[],
): Promise<{ tree: string; conflicts: GitPath[] }> {
  const store = openStore(ws);
  // Before git 2.45, merge-tree takes only commits.
  const commit = async (tree: string, ...parents: string[]): Promise<string> => {
    const text = [
      `tree ${tree}`,
      ...parents.map((id) => `parent ${id}`),
      'author mu <> 0 +0000',
      'committer mu <> 0 +0000',
    ];
    return (
      await git(store, ['hash-object', '-w', '-t', 'commit', '--stdin'], { input: `${text.join('\n')}\n\n` })
    ).trim();
  };
  let tree = first;
  const conflicts = new Set<GitPath>();
  for (const other of others) {
    const root = await commit(base);
    const merging = [
      'merge-tree',
      '--write-tree',
      '-z',
      '--name-only',
      '--no-messages',
      await commit(tree, root),
      await commit(other, root),
    ];
    const [merged = tree, ...paths] = splitRecords(await git(store, merging, { answers: [1] }));
    tree = pinTree(ws, merged);
    for (const path of paths) conflicts.add(path);
  }
  return { tree, conflicts: [...conflicts] };
}
