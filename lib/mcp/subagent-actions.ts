// What the tools of `mu-subagents` do, for one session.

import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import { applyWork } from '../api/apply.ts';
import { startUnder } from '../api/chat.ts';
import { withDiffs } from '../api/diff.ts';
import { landingOrder } from '../api/land.ts';
import { ask } from '../api/supervisor.ts';
import { agentsWithPatches, findTarget, type Target } from '../api/targets.ts';
import type { TaskInput } from '../config/task-files.ts';
import type { PermissionRequest } from '../permissions/request.ts';
import { mustReadRun } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import { fileList } from '../workflows/brief.ts';
import type { StartOptions } from '../workflows/request.ts';
import { readDiffUpTo } from '../workspace/patch/patch-files.ts';

const diffBytes = 200_000;

/** Once the client has given the call up, its question is closed and nothing is to happen. */
async function requirePermission(run: string, request: PermissionRequest, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const listening = addAbortListener(signal, () => void ask('withdraw', { run, request }).catch(() => {}));
  const answer = await ask('permit', { run, request }).finally(() => listening[Symbol.dispose]());
  signal.throwIfAborted();
  if (!answer.allow) throw new MuError('failure', `Not permitted: ${request.title}. ${answer.why}`);
}

export async function delegateTasks(
  run: string,
  tasks: TaskInput[],
  options: Pick<StartOptions, 'chain' | 'models' | 'attempts' | 'best'>,
  signal: AbortSignal,
): Promise<Target> {
  for (const command of new Set(tasks.flatMap(({ check }) => check ?? []))) {
    await requirePermission(run, { kind: 'execute', title: command, command, paths: [] }, signal);
  }
  return startUnder(run, { kind: 'delegation', tasks }, options);
}

export async function landPatches(
  run: string,
  ids: string[],
  { check, branch, repair }: { check?: string; branch?: string; repair?: boolean },
  signal: AbortSignal,
): Promise<Target> {
  const { project } = mustReadRun(run);
  const files = ids.flatMap((id) =>
    agentsWithPatches(ownTarget(project, id)).flatMap(({ patch }) => patch?.files ?? []),
  );
  const paths = [project, ...new Set(files.map(({ path }) => join(project, path)))];
  if (check) await requirePermission(run, { kind: 'execute', title: check, command: check, paths: [] }, signal);
  const title = `Land the patches of ${ids.join(', ')}${branch ? ` on the branch ${branch}` : ''}`;
  await requirePermission(run, { kind: 'edit', title, paths }, signal);
  const [work] = await landingOrder(ids, { branch, repair }, project);
  return startUnder(run, work, { check });
}

function ownTarget(project: string, id: string): Target {
  const target = findTarget(id);
  if (target.run.project !== project) throw new MuError('not-found', `${id} belongs to another repository.`);
  return target;
}

export async function takePatch(
  run: string,
  id: string,
  action: 'apply' | 'stat' | 'diff',
  signal: AbortSignal,
): Promise<string | object> {
  const { project } = mustReadRun(run);
  const target = ownTarget(project, id);
  const files = await withDiffs(target, async (diffs) => diffs.flatMap((diff) => diff.files));
  if (action === 'stat') return fileList(files) || `${id} has no patch.`;
  if (action === 'diff') {
    const diffs = await withDiffs(target, (all) =>
      Promise.all(all.map(({ open }) => readDiffUpTo(open(), diffBytes / all.length))),
    );
    const rest = `\n[The rest is cut. Read the files once it is applied, or ask the user to run \`mu diff ${id}\`.]\n`;
    return diffs.map(({ text, whole }) => text + (whole ? '' : rest)).join('') || `${id} has no patch.`;
  }
  const paths = files.map(({ path }) => join(project, path));
  await requirePermission(
    run,
    { kind: 'edit', title: `Apply the patch of ${id}`, paths: paths.length > 0 ? paths : [project] },
    signal,
  );
  const patches = [];
  for await (const { id: agent, outcome, files: changed } of applyWork(target, { unseen: true }))
    patches.push({ id: agent, outcome, files: changed.slice(0, 100) });
  if (patches.length === 0) throw new MuError('failure', `${id} has no completed agent.`);
  return patches.length === 1 ? (patches[0] as object) : { patches };
}
