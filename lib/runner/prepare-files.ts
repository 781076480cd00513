import { mkdirSync } from 'node:fs';
import { BackendError } from '../backends/session.ts';
import { readAgent } from '../store/agents.ts';
import type { RunRecord } from '../store/run.ts';
import { fillWorktree, restoreTree } from '../workspace/checkout.ts';
import type { Journal } from './journal.ts';
import { runCommand } from './run-command.ts';
import { currentTree } from './save.ts';
import type { Workplace } from './workplace.ts';

/** Readies an agent's files, and records the tree that its patch will start from. */
export async function prepareFiles(place: Workplace, run: RunRecord, journal: Journal): Promise<void> {
  const { workspace, worktree, recipe } = place;
  const { record } = journal;
  if (!workspace || !run.snapshot) return;
  const makesPatch = !recipe.role.readOnly;
  if (!worktree) return makesPatch ? journal.update({ from: await currentTree(workspace, record) }) : undefined;

  const earlier = record.chain
    ?.map((id) => readAgent({ run: run.id, id }))
    .findLast((step) => step?.worktree && step.to);
  const start = earlier?.to ?? run.snapshot.tree;
  await fillWorktree(workspace, worktree, run.snapshot, { tree: start });
  mkdirSync(place.cwd, { recursive: true });
  let from = earlier?.from ?? start;
  if (recipe.setup) {
    journal.glance({ activity: `setup: ${recipe.setup}` });
    const { exitCode, output } = await runCommand(place, recipe.setup);
    journal.log({ type: 'command', purpose: 'setup', command: recipe.setup, exitCode, output });
    if (exitCode !== 0)
      throw new BackendError('exit', `The setup command exited with ${exitCode}: ${output.slice(-500)}`);
    // What setup writes is not the agent's work.
    if (earlier) await restoreTree(workspace, worktree, start);
    else if (makesPatch) from = await currentTree(workspace, record);
  }
  if (makesPatch) journal.update({ from });
}
