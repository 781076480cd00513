// New trees in the store, made without touching any files.
import { join } from 'node:path';
import { git, withIndex } from '../git.ts';
import { type Entry, setEntries, writeTree } from '../index-file.ts';
import { type GitPath, splitRecords } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { openStore, pinTree, withScratch } from '../store.ts';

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
