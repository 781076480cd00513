// An agent's files, made again from what is stored.
import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentRecord, StartingFiles } from '../../store/agent.ts';
import { agentPaths } from '../../store/paths.ts';
import { git, userGit } from '../git.ts';
import { type Change, changesBetween, reversed } from '../patch/changes.ts';
import { appliedAmong, readPatch } from '../patch/patch-files.ts';
import { loadChanges, mergeTrees, treeWithSide } from '../patch/trees.ts';
import { toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Snapshot } from '../shapes.ts';
import { isPinned } from '../store.ts';
import { withForebears } from './lineage.ts';

async function mergeInto(ws: Workspace, tree: string, changes: Change[]): ReturnType<typeof mergeTrees> {
  const side = (which: 'before' | 'after'): Promise<string> => treeWithSide(ws, tree, changes, which);
  return mergeTrees(ws, await side('before'), [tree, await side('after')]);
}

/** The part of an agent's patch that the user's files, `tree`, do not have from an apply. */
async function unappliedChanges(ws: Workspace, agent: AgentRecord, tree: string): Promise<Change[]> {
  const dir = agentPaths(agent).patch;
  const patch = readPatch(dir);
  if (!patch) return [];
  const changes = loadChanges(ws, dir, patch.changes);
  const own = withForebears(agent).map((one) => ({ folder: agentPaths(one).patch }));
  const applied = appliedAmong(own).findLast((one) => one.patch.from === patch.from);
  if (!applied) return changes;
  const held = loadChanges(ws, applied.folder, applied.patch.changes);
  const without = await mergeInto(ws, tree, reversed(held));
  const isTakenOut = without.tree === tree && without.conflicts.length === 0;
  return isTakenOut ? changes : changesBetween(held, changes);
}

/** The user's files with these agents' patches merged in. It needs none of the trees that they started from. */
export async function rebased(ws: Workspace, agents: AgentRecord[], base: Snapshot): Promise<StartingFiles> {
  const files: StartingFiles = { base, from: base.tree, tree: base.tree, conflicts: [] };
  for (const agent of agents) {
    const { tree, conflicts } = await mergeInto(ws, files.tree, await unappliedChanges(ws, agent, base.tree));
    files.tree = tree;
    files.conflicts.push(...conflicts.map(toText));
  }
  return files;
}

/** Whether the store still has these trees, and the user's repository the commit that they stand on. */
export async function isStillStored(ws: Workspace, { tree, head }: Snapshot, trees: string[] = []): Promise<boolean> {
  if (![tree, ...trees].every((one) => isPinned(ws, one))) return false;
  const asking = ['rev-parse', '--verify', '--quiet', `${head}^{commit}`];
  return head === null || (await git(userGit(ws.repository.root, ws.env), asking, { answers: [1] })) !== '';
}

/** Call it after the hand-over, so that these files still count as the agent's own. */
export function restoreIgnoredFiles(agent: AgentRecord, root: string): void {
  const { output, ignored } = agentPaths(agent);
  for (const folder of [output, ignored].filter(existsSync))
    cpSync(folder, root, { recursive: true, verbatimSymlinks: true });
}

/** A new worktree lacks the branches of the last one, so its saves must not replace their bundle. Gives the new path. */
export function putCommitsAside(agent: AgentRecord): string | undefined {
  const { commits, folder } = agentPaths(agent);
  if (!existsSync(commits)) return undefined;
  const path = join(folder, `commits-${Date.now()}.bundle`);
  renameSync(commits, path);
  return path;
}
