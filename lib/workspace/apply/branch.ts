import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { MuError } from '../../util/errors.ts';
import { type GitPlace, git, withVariables } from '../git.ts';
import { type Change, readChanges } from '../patch/changes.ts';
import { requirePatch } from '../patch/patch-files.ts';
import { type GitPath, isWithin, joinRecords, onDisk, parentsOf, toGitPath, toText } from '../paths.ts';
import { isBranchName, resolveCommit } from '../questions.ts';
import type { Workspace } from '../repository.ts';
import { checkOut, openCommit } from '../snapshot/base.ts';
import { foldName, ignoresSpelling } from '../spelling.ts';
import { withScratch } from '../store.ts';
import { conflictError, type Merge, mergeChanges, writeMerged } from './merge.ts';

export interface BranchResult {
  /** Null in a dry run. */
  commit: string | null;
  files: string[];
}

async function withIdentity(place: GitPlace): Promise<GitPlace> {
  const options = { config: ['user.useConfigOnly=true'], answers: [128] };
  const fallback: Record<string, string> = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    if (await git(place, ['var', `GIT_${role}_IDENT`], options)) continue;
    Object.assign(fallback, { [`GIT_${role}_NAME`]: 'mu', [`GIT_${role}_EMAIL`]: 'mu@localhost' });
  }
  return withVariables(place, fallback);
}

/** A patch spells paths as the disk does. A commit keeps its own spelling, unless the agent renamed the file. */
function spelledAsCommitted(ws: Workspace, changes: Change[], committed: GitPath[]): Change[] {
  if (!ignoresSpelling(ws.repository.root)) return changes;
  const [exact, changed] = [new Set(committed), new Set(changes.map(({ path }) => path))];
  const spellings = new Map(committed.filter((path) => !changed.has(path)).map((path) => [foldName(path), path]));
  return changes.map((change) => {
    const path = change.before && !exact.has(change.path) && spellings.get(foldName(change.path));
    return path ? { ...change, path } : change;
  });
}

/** Stages through the user's git, so that their line endings and filters, such as LFS, apply as in any commit. */
async function stageMerged(ws: Workspace, place: GitPlace, merge: Merge): Promise<void> {
  const [removed, written] = [merge.changes.filter(({ after }) => !after), merge.changes.filter(({ after }) => after)];
  const input = (changes: typeof removed) => ({ input: joinRecords(changes.map(({ path }) => path)) });
  for (const { path } of removed) rmSync(onDisk(place.cwd, path));
  await writeMerged(ws, merge, place.cwd);
  await git(place, ['update-index', '--force-remove', '-z', '--stdin'], input(removed));
  await git(place, ['update-index', '--add', '-z', '--stdin'], input(written));
}

async function requireNewBranch(ws: Workspace, name: string): Promise<void> {
  if (!(await isBranchName(ws, name)))
    throw new MuError('usage', `${name} is not a valid branch name; choose another.`);
  if (await resolveCommit(ws, `refs/heads/${name}`)) {
    throw new MuError('usage', `The branch ${name} already exists; choose another name.`);
  }
}

/** Commits the agent's changes alone on the HEAD it started from, as a new branch. The checkout is untouched. */
export async function commitToBranch(
  ws: Workspace,
  dir: string,
  { name, message, dryRun }: { name: string; message: string; dryRun?: boolean },
): Promise<BranchResult> {
  const { head, changes: changesName } = requirePatch(dir);
  await requireNewBranch(ws, name);
  if (head && !(await resolveCommit(ws, head))) {
    throw new MuError(
      'failure',
      'The commit that the agent started from is gone from this repository; apply it without --branch.',
    );
  }
  const folder = join(dir, changesName);
  return withScratch(ws, async (scratch) => {
    const { place, writing, paths, submodules } = await openCommit(ws, ws.repository.root, head, scratch);
    const changes = spelledAsCommitted(ws, readChanges(folder), paths);
    const changed = new Set<GitPath>(changes.map(({ path }) => path));
    const above = new Set([...changed].flatMap(parentsOf));
    const entered = submodules.map(({ path }) => path).filter((path) => above.has(path));
    if (entered.length > 0) {
      throw conflictError(
        entered,
        (names) => `A branch cannot hold the patch's changes inside the submodule ${names}; apply it without --branch.`,
      );
    }
    await checkOut(
      place,
      paths.filter((path) => above.has(path) || isWithin(changed, path)),
    );
    const merge = await mergeChanges(ws, scratch, { root: place.cwd, steps: [changes], folders: [folder] });
    if (merge.conflicts.length > 0) {
      throw conflictError(
        merge.conflicts,
        (names) =>
          `The patch needs your uncommitted work in ${names}, so no branch was made; apply it without --branch.`,
      );
    }
    const files = merge.changes.map(({ path }) => toText(path));
    if (dryRun) return { commit: null, files };
    await stageMerged(ws, writing, merge);
    const tree = (await git(writing, ['write-tree'])).trim();
    const committing = ['commit-tree', '--no-gpg-sign', ...(head ? ['-p', head] : []), tree];
    const author = await withIdentity(writing);
    const commit = (await git(author, committing, { input: toGitPath(`${message.trimEnd()}\n`) })).trim();
    await git(author, ['update-ref', '-m', 'mu apply --branch', `refs/heads/${name}`, commit, '']);
    return { commit, files };
  });
}
