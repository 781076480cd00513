// What a patch does not tell by itself: work that is not in it, and work of the user's that it takes away.
import { join } from 'node:path';
import type { AgentRecord } from '../store/agent.ts';
import { agentPaths } from '../store/paths.ts';
import { readRun } from '../store/runs.ts';
import { listed, shellQuote } from '../util/plain.ts';
import { readChanges } from '../workspace/patch/changes.ts';
import { discardedWork } from '../workspace/patch/discards.ts';
import { changedFiles } from '../workspace/patch/patch.ts';
import { readApplied, requirePatch } from '../workspace/patch/patch-files.ts';
import { bundleLeftCommits, hasUsedGit } from '../workspace/pool/agent-history.ts';
import type { Workspace } from '../workspace/repository.ts';
import type { IgnoredEdits } from './ignored-edits.ts';

function leftCommits(agent: AgentRecord, left: string[]): string | false {
  const fetching = `git fetch ${shellQuote(agentPaths(agent).commits)} 'refs/heads/*:refs/heads/mu-${agent.id}/*'`;
  return left.length > 0 && `It left work on ${listed(left)}, outside its patch; \`${fetching}\` gets it.`;
}

function takenBack(agent: AgentRecord): string | false {
  const applied = !agent.patch && readApplied(agentPaths(agent).patch);
  if (!applied || applied.patch.to === agent.to) return false;
  return `It has taken back all that you applied; \`mu apply ${agent.id}\` takes that out of your files.`;
}

async function editedAfterSetup(
  workspace: Workspace,
  { run, from, chain, patch }: AgentRecord,
): Promise<string | false> {
  const start = patch && !chain?.length && readRun(run)?.snapshot?.tree;
  if (!start || !from) return false;
  const bySetup = new Set((await changedFiles(workspace, start, from)).map(({ path }) => path));
  const both = patch.files.map(({ path }) => path).filter((path) => bySetup.has(path));
  return (
    both.length > 0 &&
    `Its edits to ${listed(both)} build on what the setup command wrote, and may conflict until you run that too.`
  );
}

async function withDiscards(workspace: Workspace, agent: AgentRecord, stashed: boolean): Promise<AgentRecord['patch']> {
  const { patch, head } = agent;
  if (!patch || !head) return patch;
  const folder = agentPaths(agent).patch;
  const changes = readChanges(join(folder, requirePatch(folder).changes));
  const discards = await discardedWork(workspace, head, changes, stashed);
  if (discards.length === 0) return patch;
  return { ...patch, discards, advice: `It takes your uncommitted work out of ${listed(discards)}.` };
}

/** Call it once the patch is saved. Keeps the rest of the agent's work aside, and gives what there is to tell. */
export async function keepLeftOut(
  workspace: Workspace | null,
  agent: AgentRecord,
  ignoredEdits: IgnoredEdits,
): Promise<Pick<AgentRecord, 'patch' | 'notices'>> {
  const { worktree, to, head } = agent;
  if (!workspace || !worktree || !to) return { patch: agent.patch, notices: [] };
  const notices = [
    await ignoredEdits.keep(workspace, worktree, to, agentPaths(agent).ignored),
    takenBack(agent),
    await editedAfterSetup(workspace, agent),
  ];
  let { patch } = agent;
  if (hasUsedGit(worktree)) {
    // The agent may have broken its `.git`, and the user's may have moved. The patch is whole all the same.
    const left = await bundleLeftCommits(workspace, worktree, head, agentPaths(agent).commits).catch(
      (): string[] => [],
    );
    notices.push(leftCommits(agent, left));
    patch = await withDiscards(workspace, agent, left.includes('stash-0')).catch(() => patch);
  }
  return { patch, notices: notices.flatMap((notice) => notice || []) };
}
