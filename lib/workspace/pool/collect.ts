import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { MuError } from '../../os/errors.ts';
import { readJson, writeJson } from '../../os/files.ts';
import { type GitPlace, git, together, withIndex } from '../git.ts';
import { editIndex, listFiles, listModified, recordFiles, setEntries, withRetries, writeTree } from '../index-file.ts';
import { type GitPath, isWithin, joinRecords, splitRecords, toGitPath } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { openStore, withScratch } from '../store.ts';
import { type Filling, type Slot, slotOf, type Worktree } from './slots.ts';

const emptyFile = '100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
const isIgnoreFile = (path: GitPath): boolean => path === '.gitignore' || path.endsWith('/.gitignore');

/** Git stops at a nested repository unless the index has a path in it, so it is given one for a moment. */
async function listNew(place: GitPlace, rules: string[]): Promise<GitPath[]> {
  const paths = await listFiles(place, '--others', ...rules);
  const decoys = paths.filter((path) => path.endsWith('/')).map((folder) => `${folder}.mu-decoy`);
  if (decoys.length === 0) return paths;
  await setEntries(
    place,
    decoys.map((path) => [path, emptyFile]),
  );
  return [...(await listNew(place, rules)), ...decoys];
}

/** New files that the ignore rules at the start let through, whatever the agent has made of the rules since. */
function listNewByOldRules(ws: Workspace, place: GitPlace, slot: Slot, tree: string): Promise<GitPath[]> {
  return withScratch(ws, async (scratch) => {
    mkdirSync(join(scratch, 'rules'));
    const old = withIndex(openStore(ws, join(scratch, 'rules')), join(scratch, 'index'));
    await git(old, ['read-tree', tree]);
    await git(old, ['checkout-index', '-z', '--stdin'], {
      input: joinRecords((await listFiles(old)).filter(isIgnoreFile)),
    });
    const notWork = [...settings.dependencies, ...settings.generated].map((name) => `--exclude=${name}`);
    const candidates = await listNew(place, [`--exclude-from=${slot.exclude}`, ...notWork]);
    // The ./ keeps a leading colon from being read as pathspec magic.
    const input = joinRecords(candidates.map((path) => `./${path}`));
    const ignored = new Set(
      splitRecords(await git(old, ['check-ignore', '--no-index', '-z', '--stdin'], { input, answers: [1] })),
    );
    return candidates.filter((path) => !ignored.has(`./${path}`) || path.endsWith('/.mu-decoy'));
  });
}

/** The tree of the files now. It uses mu's own index and store, and never opens the agent's `.git`. */
export async function collectTree(ws: Workspace, worktree: Worktree): Promise<string> {
  const slot = slotOf(worktree);
  const filling = readJson<Filling>(slot.filling);
  // Without the index, edits to tracked files that match an ignore rule would look like deletions.
  if (!filling || !existsSync(slot.index)) {
    throw new MuError(
      'failure',
      `${worktree.path} was not readied for this agent, so it has no edits; start it again.`,
    );
  }
  const copies = new Set(filling.copies.map(toGitPath));
  const scan = async (place: GitPlace): Promise<string> => {
    const rules = [`--exclude-from=${slot.exclude}`, '--exclude-per-directory=.gitignore'];
    const [modified, added] = await together(listModified(place), listNew(place, rules));
    const record = (paths: GitPath[]) =>
      recordFiles(
        place,
        paths.filter((path) => !isWithin(copies, path)),
      );
    await record([...modified, ...added]);
    if (filling.ignoreRulesEdited || modified.some(isIgnoreFile) || added.some(isIgnoreFile)) {
      writeJson(slot.filling, { ...filling, ignoreRulesEdited: true } satisfies Filling);
      await record(await listNewByOldRules(ws, place, slot, filling.tree));
    }
    return writeTree(ws, place);
  };
  return withRetries(() => editIndex(ws, slot, scan));
}
