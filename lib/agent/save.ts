import type { AgentRecord } from '../store/agent.ts';
import { agentPaths } from '../store/paths.ts';
import { savePatch } from '../workspace/patch/patch.ts';
import { collectTree, modifiedSinceCollect } from '../workspace/pool/collect.ts';
import type { Workspace } from '../workspace/repository.ts';
import { takeSnapshot } from '../workspace/snapshot/snapshot.ts';

/** The tree of an agent's files as they are now. */
export async function currentTree(workspace: Workspace, agent: AgentRecord): Promise<string> {
  return agent.worktree ? collectTree(workspace, agent.worktree) : (await takeSnapshot(workspace)).tree;
}

/** Stores the agent's edits as its patch, and gives what that changes in its record. */
export async function saveWork(workspace: Workspace | null, agent: AgentRecord): Promise<Partial<AgentRecord>> {
  const { from, head, checked, chain } = agent;
  if (!workspace || from === null || checked) return {};
  const to = await currentTree(workspace, agent);
  const chained = Boolean(chain?.length);
  if (to === agent.to || (to === from && agent.to === null && !chained)) return { to };
  const files = await savePatch(workspace, agentPaths(agent).patch, { snapshot: { head }, from, to, chained });
  return { to, patch: files.length > 0 ? { files, advice: null } : null };
}

/** The saved files that a check has changed, as `eslint --fix` does. What it only adds, such as a report, is no news. */
export async function rewrittenSinceSave(
  workspace: Workspace | null,
  { worktree, to }: AgentRecord,
): Promise<string[]> {
  return workspace && worktree && to ? modifiedSinceCollect(workspace, worktree) : [];
}

export function unsaved(agent: AgentRecord, cause: string): string {
  const where = agent.worktree ? `its files are kept in ${agent.worktree.path}` : 'its edits are in place';
  return `Its patch could not be saved, and ${where}: ${cause.replace(/; fix that and try again\.$/, '.')}`;
}
