import { mkdirSync } from 'node:fs';
import { BackendError } from '../backends/session.ts';
import { readAgent } from '../store/agents.ts';
import type { RunRecord } from '../store/run.ts';
import { fillWorktree, type Inspection, restoreTree } from '../workspace/pool/fill.ts';
import { takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { Journal } from './journal.ts';
import { runCommand } from './place/run-command.ts';
import type { Workplace } from './place/workplace.ts';
import { currentTree } from './save.ts';

/** In place, others may have edited since the agent last worked, so each stretch of work has a patch of its own. */
export async function markStart({ workspace, worktree, recipe }: Workplace, journal: Journal): Promise<void> {
  if (!workspace || worktree || recipe.role.readOnly) return;
  const { tree, head } = await takeSnapshot(workspace);
  journal.update({ from: tree, head, to: null, patch: null, checked: false });
}

/** Readies an agent's files, and records the tree that its patch will start from. */
export async function prepareFiles(
  place: Workplace,
  run: RunRecord,
  journal: Journal,
  killed: AbortSignal,
  inspection?: Inspection,
): Promise<void> {
  const { workspace, worktree, recipe } = place;
  const { record } = journal;
  if (!workspace || !worktree || !run.snapshot) return markStart(place, journal);
  const makesPatch = !recipe.role.readOnly;

  const earlier = record.chain
    ?.map((id) => readAgent({ run: run.id, id }))
    .findLast((step) => step?.worktree && step.to);
  const start = earlier?.to ?? run.snapshot.tree;
  await fillWorktree(workspace, worktree, run.snapshot, { tree: start, inspection });
  mkdirSync(place.cwd, { recursive: true });
  let from = earlier?.from ?? start;
  if (recipe.setup) {
    killed.throwIfAborted();
    journal.glance({ activity: `setup: ${recipe.setup}` });
    const { exitCode, output } = await runCommand(place, recipe.setup);
    journal.glance({ activity: null });
    journal.log({ type: 'command', purpose: 'setup', command: recipe.setup, exitCode, output });
    if (exitCode !== 0)
      throw new BackendError(
        'exit',
        `The setup command exited with ${exitCode}${output ? `: ${output.slice(-500)}` : '.'}`,
      );
    // What setup writes is not the agent's work.
    if (earlier) await restoreTree(workspace, worktree, start);
    else if (makesPatch) from = await currentTree(workspace, record);
  }
  if (makesPatch) journal.update({ from, head: run.snapshot.head });
}
