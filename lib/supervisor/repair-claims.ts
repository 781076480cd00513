import { type AgentRecord, isActive } from '../store/agent.ts';
import { agentsOf } from '../store/agents.ts';
import { runnerNames } from '../store/daemons.ts';
import { allRunIds } from '../store/folders.ts';
import { home } from '../store/paths.ts';
import { readRun } from '../store/runs.ts';
import { remove, writeJson } from '../util/files.ts';
import { type Claim, damagedSlots, listClaims, repositoriesIn, type Slot, withPool } from '../workspace/pool/slots.ts';

const mayHoldWork = (agent: AgentRecord): boolean =>
  isActive(agent) || agent.retained || agent.takenOver !== null || agent.unsaved;

function repair(slot: Slot): void {
  const holders = allRunIds().flatMap(agentsOf).filter(mayHoldWork);
  const { run, runner, worktree } = holders.findLast((agent) => agent.worktree?.path === slot.files) ?? {};
  const repository = run && readRun(run)?.repository;
  if (runner && worktree && repository)
    return writeJson(slot.claim, { owner: runner, worktree, repository, at: 0 } satisfies Claim);
  // It may be a spare's, or belong to an agent whose record is damaged too.
  const placed = new Set([
    ...listClaims(home()).map(({ owner }) => owner),
    ...holders.filter(({ cwd }) => cwd).map((one) => one.runner),
  ]);
  const isSuspected = holders.some((agent) => agent.unsaved && !agent.worktree);
  if (!worktree && !isSuspected && runnerNames().every((name) => placed.has(name))) remove(slot.claim);
}

/** Gives each worktree whose claim is damaged back to its agent or, once nobody can have it, to the pool. */
export async function repairClaims(): Promise<void> {
  for (const repo of repositoriesIn(home()))
    if (damagedSlots(repo).length > 0) await withPool(repo, () => damagedSlots(repo).forEach(repair));
}
