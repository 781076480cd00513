import { join } from 'node:path';
import { MuError } from '../../util/errors.ts';
import { readChanges } from '../patch/changes.ts';
import { descendantsIn, readApplied } from '../patch/patch-files.ts';
import type { Workspace } from '../repository.ts';
import type { ApplyOptions } from './apply.ts';
import { conflictError } from './merge.ts';
import { type ApplyResult, nothingToDo, transact, withCheckout } from './transaction.ts';

/** Takes out all that applying this agent's patches put in. The outcome is `already` when there is nothing. */
export function undoPatch(
  ws: Workspace,
  dir: string,
  { lineage = [], dryRun, rehearsal }: Omit<ApplyOptions, 'markers'> = {},
): Promise<ApplyResult> {
  return withCheckout(ws, async () => {
    if (!dryRun && descendantsIn(dir, lineage).some(readApplied)) {
      throw new MuError(
        'failure',
        'A later step of this chain is applied and builds on this one; undo that step first.',
      );
    }
    const folders = readApplied(dir)
      ?.undo.map((name) => join(dir, name))
      .reverse();
    if (!folders) return nothingToDo();
    return transact(ws, {
      dir,
      dryRun,
      rehearsal,
      folders,
      steps: folders.map(readChanges),
      check({ conflicts }) {
        if (conflicts.length === 0) return;
        throw conflictError(
          conflicts,
          (names) =>
            `You have since changed the patch's lines in ${names}, so nothing was undone; take them out by hand.`,
        );
      },
      record: async () => null,
    });
  });
}
