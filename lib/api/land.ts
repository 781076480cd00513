// Starting a landing and reading its result: what `mu land`, `/land` and the `land` tool call.

import { runPaths } from '../store/paths.ts';
import { isMirror } from '../store/remote-paths.ts';
import type { RunRecord } from '../store/run.ts';
import { isStored, readPlan } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import { cwdOrRoot } from '../util/files.ts';
import { withShownIds } from '../util/ids.ts';
import {
  branchOption,
  type Candidate,
  hasLanded,
  type LandingResult,
  type LandingWork,
  landingAfter,
  planSchema,
  readOutcome,
} from '../workflows/land/stored.ts';
import { branchOf, readApplied, readPatch } from '../workspace/patch/patch-files.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { ensureRecovered } from './supervisor.ts';
import { findTarget, type Target } from './targets.ts';

/** Patches land in the repository that they were made for, wherever the caller is. */
export async function landingOrder(
  words: string[],
  { branch, repair, dryRun }: Omit<LandingWork, 'kind' | 'ids'>,
  cwd: string = cwdOrRoot(),
): Promise<[LandingWork, { cwd: string }]> {
  await ensureRecovered();
  const targets = words.map(findTarget);
  const ids = targets.map(({ run, agents, whole }) => (whole ? run.id : String(agents[0]?.id)));
  const [{ run }] = targets as [Target];
  const stranger = targets.findIndex((other) => other.run.project !== run.project);
  if (stranger >= 0)
    throw new MuError('usage', `${ids[0]} and ${ids[stranger]} belong to different checkouts; land them apart.`);
  const live = targets.find((one) => one.whole && one.run.kind === 'landing' && one.run.finishedAt === null);
  if (live) throw new MuError('failure', `${live.run.id} is still landing; \`mu wait ${live.run.id}\` waits for it.`);
  const isHere = run.project === projectRoot(cwd);
  const root = isHere ? cwd : (await (await import('./apply.ts')).workspaceOf(run)).repository.root;
  return [{ kind: 'landing', ids, branch, repair, dryRun }, { cwd: root }];
}

export const patchesOf = (landing: string): Candidate[] => readPlan(landing, planSchema).patches;

/** The agents whose patches a landing has, since one of them may be sent back to work. */
export function authorsOf({ run: landing, whole }: Target): Target[] {
  if (landing.kind !== 'landing' || !whole || landing.finishedAt !== null) return [];
  const patches = patchesOf(landing.id);
  return [...new Set(patches.map(({ run }) => run))].map((id) => {
    const { run, agents } = findTarget(id);
    return { run, whole: false, agents: agents.filter((agent) => patches.some((patch) => patch.id === agent.id)) };
  });
}

/** The landing that a run with `--land` has started. */
export function landingFor({ run, whole }: Target): Target | undefined {
  const id = whole && run.finishedAt !== null && landingAfter(run)?.run;
  return id && isStored(id) ? findTarget(id) : undefined;
}

/** Whether what passed on this machine has yet to go to the checkout, which is on another. */
export function awaitsFetch({ id, project }: RunRecord): boolean {
  const { patch } = runPaths(id);
  const { dryRun, patches = [] } = readOutcome(id) ?? {};
  const isWanted = isMirror(project) && !dryRun && patches.some(hasLanded);
  return isWanted && readPatch(patch) !== undefined && !readApplied(patch) && !branchOf(patch);
}

/** Of a landing that has finished. */
export function viewLanding(run: RunRecord): LandingResult {
  const outcome = readOutcome(run.id);
  if (!outcome)
    throw new MuError('failure', run.damage ?? `${run.id} has no result; \`mu wait ${run.id}\` waits for it.`);
  const fetching = `It has passed, and \`mu apply ${run.id}${branchOption(outcome.branch)}\` fetches it.`;
  const isAway = awaitsFetch(run);
  const patches = outcome.patches.map((patch) => {
    const { id, outcome, detail } =
      isAway && hasLanded(patch) ? { ...patch, outcome: 'held' as const, detail: fetching } : patch;
    return { id, outcome, detail: detail && withShownIds(detail) };
  });
  return { run: run.id, ...outcome, patches };
}
