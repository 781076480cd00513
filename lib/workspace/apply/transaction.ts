import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MuError, messageOf } from '../../util/errors.ts';
import { flush, remove, treeOf, writeJson, writeJsonDurably } from '../../util/files.ts';
import { withLock } from '../../util/lock.ts';
import { together } from '../git.ts';
import type { Change } from '../patch/changes.ts';
import { type Applied, appliedFile, removeUnusedChanges } from '../patch/patch-files.ts';
import { inspector, onDisk, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { withScratch } from '../store.ts';
import { applyLock, journalFile } from './journal.ts';
import { besideSuffix, type Merge, mergeChanges, writeMerged } from './merge.ts';
import { endApply, flushMoves, type Journal, recoverJournal } from './recover.ts';
import { planSwap, swapIn } from './swap.ts';

export interface ApplyResult {
  outcome: 'applied' | 'already' | 'marked';
  /** The files that changed, or that would in a dry run. */
  files: string[];
  conflicts: string[];
  /** The conflicts that markers cannot show, each with what became of the file. */
  unmarked?: Record<string, string>;
}

export const nothingToDo = (): ApplyResult => ({ outcome: 'already', files: [], conflicts: [] });

/** What the dry runs of one command would have done so far. Each merges on top of it, and adds its own. */
export type Rehearsal = Pick<Transaction, 'dir' | 'steps' | 'folders'>[];

interface Transaction {
  dir: string;
  steps: Change[][];
  folders: string[];
  dryRun?: boolean;
  rehearsal?: Rehearsal;
  /** Throws if the merge's conflicts are not acceptable. */
  check(merge: Merge): void | Promise<void>;
  /** What the patch folder is to say afterwards. */
  record(merge: Merge): Promise<Applied | null>;
}

/** One apply at a time in a checkout, and none on top of an interrupted one. */
export function withCheckout<T>({ home, repository: { root } }: Workspace, work: () => Promise<T>): Promise<T> {
  return withLock(applyLock(home, root), async () => {
    await recoverJournal(home, journalFile(home, root));
    return work();
  });
}

/** Merges changes into the user's files, wholly or not at all. Writing the record is the moment it happens. */
export function transact(
  ws: Workspace,
  { dir, steps, folders, dryRun, rehearsal = [], check, record }: Transaction,
): Promise<ApplyResult> {
  const { root } = ws.repository;
  return withScratch(ws, async (scratch) => {
    const look = inspector(root);
    const seen = new Map(steps.flat().map(({ path }) => [path, look(path)]));
    const all = [...rehearsal, { steps, folders }];
    const merge = await mergeChanges(ws, scratch, {
      root,
      steps: all.flatMap((one) => one.steps),
      folders: all.flatMap((one) => one.folders),
    });
    await check(merge);
    const paths = merge.changes
      .map(({ path }) => path)
      .filter(
        (path) => seen.has(path) || (path.endsWith(besideSuffix) && seen.has(path.slice(0, -besideSuffix.length))),
      );
    const outcome = merge.conflicts.length > 0 ? 'marked' : paths.length > 0 ? 'applied' : 'already';
    const result: ApplyResult = { outcome, files: paths.map(toText), conflicts: merge.conflicts.map(toText) };
    if (merge.unmarked.length > 0)
      result.unmarked = Object.fromEntries(merge.unmarked.map(([path, what]) => [toText(path), what]));
    if (dryRun) {
      rehearsal.push({ dir, steps, folders });
      return result;
    }

    const file = journalFile(ws.home, root);
    const staging = join(root, `.mu-apply-${randomUUID()}`);
    let journal: Journal = { root, staging, dir, moves: [], newFolders: [] };
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeJson(file, journal);
      for (const folder of ['new', 'old']) mkdirSync(join(staging, folder), { recursive: true });
      writeFileSync(join(staging, '.gitignore'), '*\n');
      const [applied] = await together(record(merge), writeMerged(ws, merge, join(staging, 'new')));
      const swap = planSwap(root, staging, paths, seen);
      // Each step is on the disk before the next: the content, the journal, the names, and the record.
      const staged = swap.moves.flatMap(({ path, after }) => (after ? onDisk(join(staging, 'new'), path) : []));
      await flush([...staged, ...treeOf(dir), staging, root, ws.home]);
      journal = { ...swap, dir, record: applied, cwd: ws.repository.subdirectory };
      writeJsonDurably(file, journal);
      swapIn(swap);
      await flushMoves(swap);
      if (applied) writeJsonDurably(appliedFile(dir), applied);
      else {
        remove(appliedFile(dir));
        await flush([dir]);
      }
    } catch (error) {
      if (error instanceof MuError) throw error;
      throw new MuError(
        'failure',
        `The files could not be written (${messageOf(error)}), so nothing was changed; fix that and try again.`,
      );
    } finally {
      await endApply(ws.home, file, journal);
      removeUnusedChanges(dir);
    }
    return result;
  });
}
