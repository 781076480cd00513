import { setImmediate as breathe } from 'node:timers/promises';
import type { Config } from '../config/config.ts';
import type { AgentRecord } from '../store/agent.ts';
import { agentsOf, readSpec } from '../store/agents.ts';
import { rotateEvents } from '../store/events.ts';
import { doubtfulRunIds } from '../store/folders.ts';
import { home } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import { allRunIds, compactRunList, liveRunIds, readRun, removeRun } from '../store/runs.ts';
import { currentEnvironment } from '../util/environment.ts';
import { unlessDamaged } from '../util/files.ts';
import { sweepPools } from '../workspace/pool/sweep.ts';
import { deleteDropped } from '../workspace/result/drop.ts';
import { mayDelete } from '../workspace/result/status.ts';
import { sweepRemote } from './sweep-remote.ts';

export interface SweepOptions {
  dryRun?: boolean;
  olderThanMs?: number;
  /** Whether runs go too whose work was never applied, or was dropped lately. */
  unapplied?: boolean;
}

export interface Swept {
  runs: string[];
  worktrees: string[];
  /** Old runs that stay, for work that has not been applied. */
  kept: string[];
}

/** A run that cannot be read may hold unapplied work, so it stays, and keeps no other from being removed. */
function readWhole(id: string): { run: RunRecord | undefined; agents: AgentRecord[] } | undefined {
  try {
    return { run: readRun(id), agents: agentsOf(id) };
  } catch {
    return undefined;
  }
}

/** Removes runs that are too old or too many, and idle worktrees. `isHeld` names the runs in use. */
export async function sweep(gc: Config['gc'], options: SweepOptions, isHeld: (run: string) => boolean): Promise<Swept> {
  const { dryRun = false, olderThanMs = gc.older_than, unapplied = false } = options;
  const ids = allRunIds();
  const swept: Swept = { runs: [], worktrees: [], kept: doubtfulRunIds() };
  const liveTrees: string[] = [];
  const projects = new Set<string>();
  for (const [index, id] of ids.entries()) {
    if (index % 50 === 0) await breathe();
    const { run, agents } = readWhole(id) ?? {};
    if (!agents) {
      swept.kept.push(id);
      continue;
    }
    const old = !run || ids.length - index > gc.max_runs || (run.finishedAt ?? Date.now()) <= Date.now() - olderThanMs;
    // A chat may have yet to be told of its run.
    const due = old && !isHeld(id) && !isHeld(run?.parent ?? '');
    const removable = due && agents.every((agent) => mayDelete(agent, unapplied));
    const workspace = run?.repository ? { repository: run.repository, home: home(), env: currentEnvironment() } : null;
    for (const agent of dryRun || isHeld(id) ? [] : agents)
      if (agent.undoDrop && (removable || mayDelete(agent))) await deleteDropped(workspace, agent);
    if (removable) {
      swept.runs.push(id);
      if (!dryRun) removeRun(id);
      if (!dryRun && run) projects.add(run.project);
      continue;
    }
    if (due) swept.kept.push(id);
    // A resume starts from these trees, and a review reads them.
    const trees = agents.flatMap((agent) => {
      const { base, from, to, next } = agent;
      const asked = next?.files === 'rebase' ? null : next?.files;
      const given = asked ?? (to ? null : unlessDamaged(() => readSpec(agent))?.start);
      return [base?.tree, from, to, given?.from, given?.tree];
    });
    liveTrees.push(...[run?.snapshot?.tree, ...trees].flatMap((tree) => tree ?? []));
  }
  for (const project of projects) compactRunList(project);
  if (!dryRun) await sweepRemote(olderThanMs);
  if (!dryRun && liveRunIds().length === 0) rotateEvents();
  return { ...swept, worktrees: await sweepPools(home(), { keep: gc.worktrees, olderThanMs, dryRun, liveTrees }) };
}
