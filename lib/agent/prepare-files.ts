import { mkdirSync } from 'node:fs';
import { BackendError } from '../backends/session.ts';
import type { RunRecord } from '../store/run.ts';
import { listed } from '../util/plain.ts';
import { collectTree } from '../workspace/pool/collect.ts';
import { fillWorktree, restoreTree } from '../workspace/pool/fill.ts';
import { withRepair } from '../workspace/pool/repair.ts';
import { slotOf } from '../workspace/pool/slots.ts';
import { inheritedFiles } from '../workspace/result/lineage.ts';
import { listExtras, markHandOver } from '../workspace/result/outside-patch.ts';
import { takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Journal } from './journal.ts';
import { runCommand } from './place/run-command.ts';
import type { Workplace } from './place/workplace.ts';

/** In place, others may have edited since the agent last worked, so each stretch of work has a patch of its own. */
export async function markStart({ workspace, worktree, recipe }: Workplace, journal: Journal): Promise<void> {
  if (!workspace || worktree || recipe.role.readOnly) return;
  const { tree, head } = await takeSnapshot(workspace);
  journal.update({ from: tree, head, to: null, patch: null, checked: false });
}

async function runSetup(place: Workplace, journal: Journal, command: string, killed: AbortSignal): Promise<void> {
  killed.throwIfAborted();
  journal.enter('setup', { activity: journal.redact(`setup: ${command}`) });
  const { exitCode, output } = await runCommand(place, command, killed);
  journal.log({ type: 'command', purpose: 'setup', command, exitCode, output });
  journal.enter('preparing', { activity: null });
  if (exitCode === 0) return;
  const end = journal.redact(output).slice(-500);
  throw new BackendError('exit', `The setup command exited with ${exitCode}${end ? `: ${end}` : '.'}`);
}

/** Readies an agent's files, and records the tree that its patch will start from. */
export async function prepareFiles(
  place: Workplace,
  run: RunRecord,
  journal: Journal,
  killed: AbortSignal,
): Promise<void> {
  const { workspace, worktree, recipe } = place;
  if (!workspace || !worktree || !run.snapshot) return markStart(place, journal);
  const earlier = await inheritedFiles(workspace, journal.record);
  if (earlier?.conflicts.length)
    journal.notice(`The agents that it starts from conflict in ${listed(earlier.conflicts)}.`);
  const start = earlier?.tree ?? run.snapshot.tree;
  const { snapshot } = run;
  const fill = (): Promise<void> => fillWorktree(workspace, worktree, snapshot, { tree: start });
  await withRepair(workspace, worktree, fill, snapshot.head);
  mkdirSync(place.cwd, { recursive: true });
  let from = earlier?.from ?? start;
  if (recipe.setup) {
    await runSetup(place, journal, recipe.setup, killed);
    // What setup writes is not the agent's work.
    if (earlier) await restoreTree(workspace, worktree, start);
    else from = await collectTree(workspace, worktree);
  }
  const slot = slotOf(worktree);
  await markHandOver(slot, recipe.setup ? (await listExtras(workspace, slot)).map(({ path }) => path) : null);
  if (!recipe.role.readOnly) journal.update({ from, head: snapshot.head });
}
