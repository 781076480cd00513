import { type AgentRecord, isFinished } from '../store/agent.ts';
import { readSpec } from '../store/agents.ts';
import { repositoryNow } from '../store/checkouts.ts';
import { agentPaths, home } from '../store/paths.ts';
import { isMirror } from '../store/remote-paths.ts';
import type { RunRecord } from '../store/run.ts';
import { currentEnvironment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { cwdOrRoot, unlessDamaged } from '../util/files.ts';
import { showId } from '../util/ids.ts';
import { oneLine } from '../util/plain.ts';
import { chosenAgents, verdictsOf } from '../workflows/delegate/stored.ts';
import { applyPatch } from '../workspace/apply/apply.ts';
import type { ApplyResult, Rehearsal } from '../workspace/apply/transaction.ts';
import { ancestorsFirst, type Relative } from '../workspace/patch/ancestry.ts';
import { noteBranch, readApplied, readPatch } from '../workspace/patch/patch-files.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { findRepository, type Workspace } from '../workspace/repository.ts';
import { type Provenance, provenanceOf } from '../workspace/result/holds.ts';
import { inOrderToApply } from '../workspace/result/lineage.ts';
import { lineageFolders, manifestsIn, requireSavedPatch } from '../workspace/result/status.ts';
import { refuseAgents } from './caller.ts';
import { agentsWithPatches, type Target } from './targets.ts';

export interface ApplyRequest {
  dryRun?: boolean;
  rehearsal?: Rehearsal;
  undo?: boolean;
  markers?: boolean;
  /** Whether no person has looked at the patch. */
  unseen?: boolean;
  branch?: string;
  /** Given when the checkout is on another machine, which then does what the request says. */
  sendPatch?(run: RunRecord, agent: AgentRecord, focus: string): Promise<Taken>;
}

export interface Application {
  id: number;
  /** `already`: nothing was left to do. `empty`: it has no patch. `in-place`: its edits never were a patch. */
  outcome: 'applied' | 'marked' | 'undone' | 'branched' | 'already' | 'empty' | 'in-place';
  dryRun: boolean;
  root: string | null;
  files: string[];
  conflicts: string[];
  unmarked?: ApplyResult['unmarked'];
  branch?: string;
  commit?: string | null;
  /** The manifests and lock files among `files`. */
  install?: string[];
}

async function workspaceOf(run: RunRecord): Promise<Workspace> {
  const { repository, project } = run;
  if (isMirror(project))
    throw new MuError('failure', 'This work came over ssh; apply it where it was started, with `mu apply HOST:ID`.');
  const env = currentEnvironment();
  const root = repositoryNow(run, projectRoot(cwdOrRoot()))?.root;
  const present = root && (await findRepository(root, env));
  if (present && present.root === root) return { repository: present, home: home(), env };
  // A linked worktree may be removed before its patches are applied.
  const here = await findRepository(cwdOrRoot(), env);
  if (here && here.commonDir === repository?.commonDir) return { repository: here, home: home(), env };
  throw new MuError(
    'failure',
    `The repository at ${project} is gone; if it has moved, run \`mu diff ID | git apply\` at its top.`,
  );
}

async function applyOne(run: RunRecord, agent: AgentRecord, request: ApplyRequest): Promise<Application> {
  const { id } = agent;
  const { dryRun = false, undo, branch } = request;
  const base = { id, dryRun, root: run.repository?.root ?? null, files: [], conflicts: [] };
  if (!isFinished(agent))
    throw new MuError('failure', `Agent ${id} is still ${agent.state}; \`mu wait ${id}\` waits for it.`);
  requireSavedPatch(agent);
  if (agent.dropped && !undo)
    throw new MuError('failure', `The result of agent ${id} was dropped; \`mu drop --undo ${id}\` brings it back.`);
  if (agent.isolation === 'shared' && undo) {
    throw new MuError(
      'failure',
      `Agent ${id} edited in place, so there is no apply to undo; \`mu diff ${id}\` shows what changed.`,
    );
  }
  if (agent.isolation === 'shared' && branch === undefined) return { ...base, outcome: 'in-place' };
  if (!undo && (branch === undefined ? !readPatch(agentPaths(agent).patch) : !agent.patch))
    return { ...base, outcome: 'empty' };
  const focus = unlessDamaged(() => readSpec(agent).focus) ?? agent.label;
  const patch = {
    folder: agentPaths(agent).patch,
    lineage: lineageFolders(agent),
    focus,
    provenance: provenanceOf(run, agent, showId(id)),
  };
  const taken = request.sendPatch
    ? await request.sendPatch(run, agent, focus)
    : await takePatch(await workspaceOf(run), patch, request);
  if (branch !== undefined && !dryRun) noteBranch(patch.folder, branch);
  return { ...base, ...taken, install: taken.outcome === 'branched' ? [] : manifestsIn(taken.files) };
}

export type Taken = Pick<Application, 'outcome' | 'files'> & Partial<Application>;

/** Does with a patch folder what `request` says. `focus` is the agent's task. */
export async function takePatch(
  workspace: Workspace,
  {
    folder,
    lineage,
    focus,
    provenance,
  }: { folder: string; lineage: Relative[]; focus: string; provenance: Provenance },
  { dryRun, rehearsal, undo, markers, branch, unseen }: ApplyRequest,
): Promise<Taken> {
  const { root } = workspace.repository;
  if (branch !== undefined) {
    const { commitToBranch } = await import('../workspace/apply/branch.ts');
    const subject = oneLine(focus.split('\n')[0] ?? '', 72);
    const message = subject === focus.trim() ? subject : `${subject}\n\n${focus}`;
    return {
      ...(await commitToBranch(workspace, folder, { name: branch, message, dryRun })),
      branch,
      root,
      outcome: 'branched',
    };
  }
  if (!undo)
    return {
      ...(await applyPatch(workspace, folder, {
        lineage,
        dryRun,
        rehearsal,
        markers,
        unseen: unseen ? provenance : undefined,
      })),
      root,
    };
  const undone = await (await import('../workspace/apply/undo.ts')).undoPatch(workspace, folder, {
    lineage,
    dryRun,
    rehearsal,
  });
  return { ...undone, root, outcome: undone.outcome === 'already' ? 'already' : 'undone' };
}

function agentsToApply(target: Target, { undo, branch }: ApplyRequest): AgentRecord[] {
  const { run, agents, whole } = target;
  if (!whole) return agents;
  if (undo) {
    const appliedAt = (agent: AgentRecord): number => readApplied(agentPaths(agent).patch)?.at ?? 0;
    const isolated = agents.filter((agent) => isFinished(agent) && agent.isolation === 'worktree');
    const inOrder = ancestorsFirst(isolated).sort((a, b) => appliedAt(a) - appliedAt(b));
    return inOrder.reverse();
  }
  if (run.comparison && !verdictsOf(run))
    throw new MuError('usage', `${run.id} compares candidates; apply the one agent that you choose.`);
  const completed = chosenAgents(target).filter(({ state, dropped }) => state === 'completed' && !dropped);
  if (branch === undefined) return inOrderToApply(completed);
  const patched = agentsWithPatches({ ...target, agents: completed });
  if (patched.length <= 1) return patched;
  throw new MuError(
    'usage',
    `A branch holds one patch; name one of the agents ${patched.map(({ id }) => id).join(', ')}.`,
  );
}

/** Applies an agent's patch, or each completed one of a run in order. It stops at a conflict. */
export async function* applyWork(target: Target, request: ApplyRequest = {}): AsyncGenerator<Application> {
  refuseAgents();
  const agents = agentsToApply(target, request);
  const { rehearsal = [] } = request;
  for (const agent of agents) {
    const application = await applyOne(target.run, agent, { ...request, rehearsal }).catch((error: unknown) => {
      const isAmbiguous = agents.length > 1 && error instanceof MuError && error.code === 'conflict';
      throw isAmbiguous ? new MuError('conflict', `Agent ${agent.id}: ${error.message}`, error.detail) : error;
    });
    yield application;
    if (application.outcome === 'marked') return;
  }
}
