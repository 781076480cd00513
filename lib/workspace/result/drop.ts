// `mu drop` only hides a result. Its files go a week later.
import { type AgentRecord, requireNotTakenOver } from '../../store/agent.ts';
import { writeAgent } from '../../store/agents.ts';
import { agentPaths } from '../../store/paths.ts';
import { dayMs } from '../../util/duration.ts';
import { MuError } from '../../util/errors.ts';
import { remove } from '../../util/files.ts';
import { readApplied } from '../patch/patch-files.ts';
import { releaseWorktree } from '../pool/pool.ts';
import type { Workspace } from '../repository.ts';
import { descendantsOf, heirsOf } from './lineage.ts';
import { bundlesOf } from './status.ts';

export const undoDays = 7;

export function dropped(agent: AgentRecord): AgentRecord {
  requireNotTakenOver(agent);
  if (agent.dropped) return agent;
  const { patch, unsaved } = agent;
  const undoDrop = { until: Date.now() + undoDays * dayMs, patch, unsaved };
  return { ...agent, patch: null, unsaved: false, dropped: true, undoDrop };
}

export function undropped(agent: AgentRecord): AgentRecord {
  if (!agent.dropped) return agent;
  if (!agent.undoDrop)
    throw new MuError('failure', `The result of agent ${agent.id} is gone for good; delegate its task again.`);
  const { patch, unsaved } = agent.undoDrop;
  return { ...agent, patch, unsaved, dropped: false, undoDrop: null };
}

/** Deletes a dropped result. What has been applied stays undoable, and a descendant's apply looks at its ancestors' patches. */
export async function deleteDropped(ws: Workspace | null, agent: AgentRecord): Promise<void> {
  // The record comes first, so that nothing is brought back in part.
  writeAgent({ ...agent, undoDrop: null });
  const { patch, ignored, output } = agentPaths(agent);
  const isNeeded = [...descendantsOf(agent), ...heirsOf(agent)].length > 0 || readApplied(patch) !== undefined;
  for (const path of [...bundlesOf(agent), ignored, output, ...(isNeeded ? [] : [patch])]) remove(path);
  if (ws && agent.worktree && agent.undoDrop?.unsaved) await releaseWorktree(ws, agent.worktree, { discard: true });
}
