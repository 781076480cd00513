import { basename, join } from 'node:path';
import { remove } from '../../util/files.ts';
import { privateGit } from '../git.ts';
import { changesBetween, newChangesFolder, readChanges, reversed, writeChanges } from '../patch/changes.ts';
import { appliedFile, isApplied, readApplied, requirePatch } from '../patch/patch-files.ts';
import { toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { holdIfUnsafe, type Provenance } from '../result/holds.ts';
import { withScratch } from '../store.ts';
import { conflictError, mergeChanges } from './merge.ts';
import { type ApplyResult, nothingToDo, type Rehearsal, transact, withCheckout } from './transaction.ts';

export interface ApplyOptions {
  /** The patch folders of the agent's ancestors, itself and its descendants, in order. */
  lineage?: string[];
  dryRun?: boolean;
  rehearsal?: Rehearsal;
  markers?: boolean;
  /** Given when no person has looked at the patch, which is then held back unless it is safe. */
  unseen?: Provenance;
}

/** The changes that were applied last of these steps. */
function lastApplied(steps: string[]): string | undefined {
  return steps
    .flatMap((step) => {
      const applied = readApplied(step);
      return applied ? join(step, applied.patch.changes) : [];
    })
    .at(-1);
}

/** Whether the user has taken all of these changes out again by other means, such as `git stash` or another branch. */
function isTakenOut(ws: Workspace, folder: string): Promise<boolean> {
  const back = reversed(readChanges(folder));
  return withScratch(ws, async (scratch) => {
    const { changes, conflicts } = await mergeChanges(ws, scratch, {
      root: ws.repository.root,
      steps: [back],
      folders: [folder],
    });
    return back.length > 0 && changes.length + conflicts.length === 0;
  });
}

/** Merges the patch in `dir` into the user's files. It neither commits nor stages. */
export function applyPatch(
  ws: Workspace,
  dir: string,
  { lineage = [], dryRun, rehearsal, markers, unseen }: ApplyOptions = {},
): Promise<ApplyResult> {
  return withCheckout(ws, async () => {
    const patch = requirePatch(dir);
    const steps = lineage.includes(dir) ? lineage : [dir];
    const held = lastApplied(steps);
    const startsOver = held !== undefined && (await isTakenOut(ws, held));
    if (!startsOver && isApplied(dir, lineage)) return nothingToDo();
    // What the user already has of this agent, or else of the nearest step before it.
    const earlier = startsOver ? undefined : lastApplied(steps.slice(0, steps.indexOf(dir) + 1));
    const current = join(dir, patch.changes);
    const changes = readChanges(current);
    const pending = changesBetween(earlier ? readChanges(earlier) : [], changes);
    if (unseen) await holdIfUnsafe(ws, unseen, { head: patch.head, changes, pending });
    if (startsOver && !dryRun) for (const step of steps) remove(appliedFile(step));
    return transact(ws, {
      dir,
      dryRun,
      // A patch holds those of its ancestors.
      rehearsal: lineage.length > 0 ? undefined : rehearsal,
      steps: [pending],
      folders: earlier ? [earlier, current] : [current],
      check({ conflicts, blocked }) {
        if (conflicts.length === 0 || (markers && blocked.length === 0)) return;
        const next =
          blocked.length > 0 ? 'move what is in its way and apply it again' : 'use --markers to resolve it by hand';
        throw conflictError(
          conflicts,
          (names) => `The patch conflicts with your ${names}, so nothing was changed; ${next}.`,
        );
      },
      // Undo reverses what really happened to the files, which differs from the patch after a merge.
      async record({ changes, conflicts, gitDir }) {
        const folder = newChangesFolder(dir);
        await writeChanges(privateGit(gitDir, gitDir, ws.env), folder, reversed(changes));
        const marked = conflicts.length > 0 && { marked: { root: ws.repository.root, files: conflicts.map(toText) } };
        return { patch, undo: [...(readApplied(dir)?.undo ?? []), basename(folder)], ...marked };
      },
    });
  });
}
