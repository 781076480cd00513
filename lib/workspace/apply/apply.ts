import { basename, join } from 'node:path';
import { privateGit } from '../git.ts';
import { changesBetween, newChangesFolder, readChanges, writeChanges } from '../patch/changes.ts';
import { isApplied, readApplied, requirePatch } from '../patch/patch-files.ts';
import type { Workspace } from '../repository.ts';
import { conflictError } from './merge.ts';
import { type ApplyResult, nothingToDo, type Rehearsal, transact, withCheckout } from './transaction.ts';

export interface ApplyOptions {
  /** The patch folders of all steps of the agent's chain, in order. */
  chain?: string[];
  dryRun?: boolean;
  rehearsal?: Rehearsal;
  markers?: boolean;
}

/** The changes that the user already has of this agent, or else of the nearest step before it. */
function lastApplied(dir: string, chain: string[]): string | undefined {
  const steps = [...chain.slice(0, Math.max(0, chain.indexOf(dir))), dir];
  return steps
    .flatMap((step) => {
      const applied = readApplied(step);
      return applied ? join(step, applied.patch.changes) : [];
    })
    .at(-1);
}

/** Merges the patch in `dir` into the user's files. It neither commits nor stages. */
export function applyPatch(
  ws: Workspace,
  dir: string,
  { chain = [], dryRun, rehearsal, markers }: ApplyOptions = {},
): Promise<ApplyResult> {
  return withCheckout(ws, async () => {
    const patch = requirePatch(dir);
    if (isApplied(dir, chain)) return nothingToDo();
    const [earlier, current] = [lastApplied(dir, chain), join(dir, patch.changes)];
    return transact(ws, {
      dir,
      dryRun,
      // A step of a chain holds the steps before it.
      rehearsal: chain.length > 0 ? undefined : rehearsal,
      steps: [changesBetween(earlier ? readChanges(earlier) : [], readChanges(current))],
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
      async record({ changes, gitDir }) {
        const folder = newChangesFolder(dir);
        const reversed = changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
        await writeChanges(privateGit(gitDir, gitDir, ws.env), folder, reversed);
        return { patch, undo: [...(readApplied(dir)?.undo ?? []), basename(folder)] };
      },
    });
  });
}
