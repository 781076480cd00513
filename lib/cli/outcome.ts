// Waiting for work, and printing what came of it.

import { relative, resolve } from 'node:path';
import { endWork } from '../api/control.ts';
import { authorsOf, awaitsFetch, landingFor, viewLanding } from '../api/land.ts';
import { viewHive, viewWithReport } from '../api/results.ts';
import { findTarget, type Target } from '../api/targets.ts';
import type { Waiting } from '../api/wait.ts';
import type { AgentRecord } from '../store/agent.ts';
import type { RunRecord } from '../store/run.ts';
import { sharesOf, totalOf } from '../store/usage.ts';
import { batchSummary, sideBySide } from '../tui/widgets/agent-tables.ts';
import { describeAgent } from '../tui/widgets/agent-text.ts';
import { describeHive } from '../tui/widgets/board-text.ts';
import { landingText } from '../tui/widgets/landing-text.ts';
import { describeReview } from '../tui/widgets/review-text.ts';
import { totalText } from '../tui/widgets/usage-text.ts';
import { cwdOrRoot, isInside } from '../util/files.ts';
import { showId } from '../util/ids.ts';
import { counted } from '../util/plain.ts';
import { hasAllWinners, isCandidate, verdictsOf } from '../workflows/delegate/stored.ts';
import { hiveSucceeded } from '../workflows/hive/stored.ts';
import { hasLanded, landingAfter } from '../workflows/land/stored.ts';
import { readTaskFile } from '../workflows/plan/stored.ts';
import { isSerious } from '../workflows/review/findings.ts';
import { readReview } from '../workflows/review/stored.ts';
import { type CommonOptions, emit, paint, remark } from './output.ts';
import { remoteCaller } from './remote/caller.ts';

export const interrupted = 130;
const notLanded = 5;
const seriousFinding = 6;

function printReview({ id, repository }: RunRecord, options: CommonOptions, gap: string): number {
  const review = readReview(id);
  const root = repository?.root ?? '/';
  // An editor looks for a path from where the command ran.
  const locate = (path: string): string =>
    isInside(root, cwdOrRoot()) ? relative(cwdOrRoot(), resolve(root, path)) : path;
  emit(options, [review], () => gap + describeReview(review, paint, locate));
  return review.findings.some(isSerious) ? seriousFinding : Math.min(1, review.gaps.length);
}

/** Only the file goes to stdout, which is meant to be redirected. */
function printPlan({ id }: RunRecord, options: CommonOptions): number {
  const { file, problem } = readTaskFile(id);
  emit(options, [{ run: id, file, problem }], () => file?.trimEnd() ?? []);
  if (problem !== null && !options.json) remark(`${problem}\n\`mu show ${id}\` has what the planner said.`);
  return problem === null ? 0 : 1;
}

function printLanding(run: RunRecord, options: CommonOptions, gap: string): number {
  const result = viewLanding(run);
  emit(options, [result], () => gap + landingText(run, paint));
  return result.patches.every(hasLanded) ? 0 : notLanded;
}

/** Prints the results, and gives the exit code that they call for. */
export function printResults(targets: Target[], options: CommonOptions): number {
  let exitCode = 0;
  for (const [index, { run, agents, whole }] of targets.entries()) {
    const gap = index > 0 ? '\n' : '';
    if (whole && run.kind === 'review') {
      exitCode = Math.max(exitCode, printReview(run, options, gap));
      continue;
    }
    if (whole && run.kind === 'plan') {
      exitCode = Math.max(exitCode, printPlan(run, options));
      continue;
    }
    if (whole && run.kind === 'landing') {
      exitCode = Math.max(exitCode, printLanding(run, options, gap));
      continue;
    }
    if (whole && run.kind === 'hive') {
      const hive = viewHive(run, agents);
      emit(options, [hive], () => gap + describeHive(hive, paint));
      if (!hiveSucceeded(hive.notes, hive.bees)) exitCode ||= 1;
      continue;
    }
    const views = agents.map(viewWithReport);
    const candidates = views.filter((_, at) => isCandidate(agents[at] as AgentRecord));
    const comparison = whole && run.comparison ? [sideBySide(candidates, paint).join('\n')] : [];
    emit(options, views, () => gap + [...views.map((view) => describeAgent(view, paint)), ...comparison].join('\n\n'));
    if (whole && agents.length > 1 && !run.comparison && !options.json)
      remark(`\n${[totalText(totalOf(agents.map(sharesOf))), batchSummary(run, views)].filter(Boolean).join('\n')}`);
    const held = agents.filter(({ state }) => state === 'queued').length;
    const asker = agents.find(({ needsAnswer }) => needsAnswer);
    const next = asker ? `mu resume ${showId(asker.id)} ANSWER` : `mu retry ${run.id}`;
    if (run.held && held > 0)
      remark(`${counted(held, 'task is', 'tasks are')} held, since ${run.held}; \`${next}\` goes on.`);
    const failure = whole && landingAfter(run)?.failure;
    if (failure) remark(`Nothing has landed. ${failure}`);
    const succeeded =
      whole && verdictsOf(run) ? hasAllWinners({ run, agents }) : agents.every(({ state }) => state === 'completed');
    if (failure || !succeeded) exitCode ||= 1;
  }
  return exitCode;
}

export async function waitWithProgress(targets: Target[], waiting: Waiting): Promise<void> {
  const [{ waitFor }, { Progress }] = await Promise.all([import('../api/wait.ts'), import('./progress.ts')]);
  const followed = [...targets, ...(waiting.any ? [] : targets.flatMap(authorsOf))];
  const progress = new Progress(followed);
  try {
    await waitFor(followed, { ...waiting, onChange: (events) => progress.update(events) });
  } finally {
    progress.close();
  }
}

/** Starts work and waits for it. Ctrl-C cancels it, and a second one stops waiting. */
export async function seeThrough(start: () => Promise<Target>): Promise<{ target: Target; wasInterrupted: boolean }> {
  let wasInterrupted = false;
  const started = start();
  const cancel = (): void => {
    wasInterrupted = true;
    started.then((target) => endWork(target, 'killed')).catch(() => {});
  };
  process.once('SIGINT', cancel);
  try {
    // These load while the supervisor works.
    const [target] = await Promise.all([started, import('../api/wait.ts'), import('./progress.ts')]);
    remoteCaller()?.started(target.whole ? target.run.id : String(target.agents[0]?.id));
    await waitWithProgress([target], {});
    return { target, wasInterrupted };
  } finally {
    process.off('SIGINT', cancel);
  }
}

/** Also sees through the landing of a run with `--land`, and hands a landing to the machine that asked for it. */
export async function printWithLanding(target: Target, options: CommonOptions & { branch?: string }): Promise<number> {
  const next = landingFor(target);
  const { target: last, wasInterrupted } = next
    ? await seeThrough(async () => next)
    : { target, wasInterrupted: false };
  // A repair has changed an agent's result.
  const targets = next ? [findTarget(target.run.id), last] : [target];
  const sendPatch = remoteCaller()?.sendPatch;
  if (sendPatch && !wasInterrupted && last.whole && last.run.kind === 'landing' && awaitsFetch(last.run)) {
    try {
      for await (const _ of (await import('../api/apply.ts')).applyWork(last, { sendPatch, branch: options.branch }));
    } catch (error) {
      printResults(targets.slice(0, -1), options);
      throw error;
    }
  }
  return Math.max(wasInterrupted ? interrupted : 0, printResults(targets, options));
}
