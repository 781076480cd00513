import { join } from 'node:path';
import { MuError } from '../../util/errors.ts';
import { buildsOn, type Relative } from '../patch/ancestry.ts';
import { readChanges } from '../patch/changes.ts';
import { appliedAmong, readApplied, readPatch, selfIn } from '../patch/patch-files.ts';
import type { Workspace } from '../repository.ts';
import type { ApplyOptions } from './apply.ts';
import { conflictError } from './merge.ts';
import { type ApplyResult, nothingToDo, transact, withCheckout } from './transaction.ts';

/** An applied patch that builds on this one, or on an ancestor's work that came in with this one. */
function findDependent(dir: string, lineage: Relative[]): Relative | undefined {
  const self = selfIn(dir, lineage);
  const applied = appliedAmong(lineage);
  const position = applied.findIndex(({ id }) => id === self.id);
  const cameBefore = (one: Relative): boolean =>
    applied.slice(0, position).some((earlier) => earlier.id === one.id || buildsOn(earlier, one));
  const broughtIn = lineage.filter(
    (one) => position >= 0 && buildsOn(self, one) && !cameBefore(one) && readPatch(one.folder),
  );
  return applied.findLast((other) => other.id !== self.id && [self, ...broughtIn].some((one) => buildsOn(other, one)));
}

/** Takes out all that applying this agent's patches put in. The outcome is `already` when there is nothing. */
export function undoPatch(
  ws: Workspace,
  dir: string,
  { lineage = [], dryRun, rehearsal }: Omit<ApplyOptions, 'markers'> = {},
): Promise<ApplyResult> {
  return withCheckout(ws, async () => {
    const dependent = !dryRun && findDependent(dir, lineage);
    if (dependent)
      throw new MuError(
        'failure',
        `Agent ${dependent.id}'s patch is applied and builds on this one; undo that step first.`,
      );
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
