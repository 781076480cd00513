import type { StartingFiles } from '../store/agent.ts';
import { readSpec } from '../store/agents.ts';
import { listed, shellQuote } from '../util/plain.ts';
import type { Workspace } from '../workspace/repository.ts';
import { ancestorsOf, latestOf, mergedFiles } from '../workspace/result/lineage.ts';
import { isStillStored, putCommitsAside, rebased, restoreIgnoredFiles } from '../workspace/result/restore.ts';
import { type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Journal } from './journal.ts';

/** What it had, or else what it was to have. */
async function storedFiles(ws: Workspace, journal: Journal, snapshot: Snapshot): Promise<StartingFiles | undefined> {
  const { base, from, to } = journal.record;
  if (from && to) return { base: base ?? snapshot, from, tree: to, conflicts: [] };
  const ancestors = ancestorsOf(journal.record);
  const merged = await mergedFiles(ws, ancestors);
  const files = merged ? { ...merged, base: latestOf(ancestors)[0]?.base ?? snapshot } : readSpec(journal.record).start;
  if (files?.conflicts.length) journal.notice(`The agents that it starts from conflict in ${listed(files.conflicts)}.`);
  return files ?? (base ? { base, from: base.tree, tree: base.tree, conflicts: [] } : undefined);
}

/** The files that an agent starts from, unless they are just its run's `snapshot`. */
export async function startingFiles(
  ws: Workspace,
  journal: Journal,
  snapshot: Snapshot,
): Promise<StartingFiles | undefined> {
  const { record } = journal;
  const wanted = record.next?.files;
  if (wanted && wanted !== 'rebase') return wanted;
  if (!wanted) {
    const files = await storedFiles(ws, journal, snapshot);
    const isFirstStart = !record.next && !record.takenOver;
    if (isFirstStart || (await isStillStored(ws, files?.base ?? snapshot, files && [files.from, files.tree])))
      return files;
    journal.notice('The files that it started from are no longer stored, so it goes on from yours as they are now.');
  }
  const files = await rebased(ws, [record], await takeSnapshot(ws));
  if (files.conflicts.length > 0) journal.notice(`Its patch conflicted with your ${listed(files.conflicts)}.`);
  return files;
}

/** Gives a filled worktree what the agent had outside its patch, and records that the files are now its own. */
export function takeOver(journal: Journal, root: string, base: Snapshot, from: string | null): void {
  const { record } = journal;
  restoreIgnoredFiles(record, root);
  const bundle = putCommitsAside(record);
  if (bundle) journal.notice(`The branches and stashes of its earlier work are in ${shellQuote(bundle)}.`);
  const next = record.next && { ...record.next, files: null };
  journal.update({ base, next, checked: false, ...(from && { from, head: base.head }) });
}
