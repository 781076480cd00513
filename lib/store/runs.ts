import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { orIfDamaged, readText, remove, replaceFile } from '../util/files.ts';
import { appendLines, readLines } from '../util/json-lines.ts';
import { text } from '../util/stored-fields.ts';
import { checkoutPaths, noteCheckout, relocated } from './checkouts.ts';
import { agentIdsOf, allRunIds, isRunFolder, markLive } from './folders.ts';
import { mustReadStored, notFound, readStored, writeStored } from './format.ts';
import { markLastNumber } from './numbers.ts';
import { homePaths, makeFolders, runPaths } from './paths.ts';
import { type RunRecord, runSchema } from './run.ts';
import { standInRun } from './stand-ins.ts';

export { allRunIds, liveRunIds } from './folders.ts';
export { prepareHome } from './home.ts';

/** `packet` is a folder that becomes the run's own. */
export function createRun(run: RunRecord, plan: object, packet?: string): void {
  const paths = runPaths(run.id);
  run.checkout = noteCheckout(run.project);
  const project = checkoutPaths(run.project);
  if (listedRuns(run.project, 1) === undefined) compactRunList(run.project);
  markLive(run.id);
  makeFolders(paths.agents, paths.board, project.folder);
  if (packet) renameSync(packet, paths.packet);
  writeStored(paths.plan, plan);
  appendLines(project.runs, [{ run: run.id }]);
  writeRun(run);
}

export function writeRun({ own, ...run }: RunRecord): void {
  const paths = runPaths(run.id);
  // A confined agent sees only the board's folder, and `mu board --follow` must end there too.
  if (run.finishedAt === null) remove(paths.closed);
  else writeFileSync(paths.closed, '');
  writeStored(paths.run, { ...run, [run.kind]: own });
}

/** It goes in one step, so that half a run is never taken for a damaged one. */
export function removeRun(run: string): void {
  if (!isRunFolder(run)) return;
  for (const counter of ['run', 'agent'] as const) markLastNumber(counter);
  for (const id of agentIdsOf(run)) remove(join(homePaths().agents, String(id)));
  const grave = join(homePaths().runs, '.mu-removed');
  remove(grave);
  renameSync(runPaths(run).folder, grave);
  remove(grave);
}

export const isStored = (run: string): boolean => existsSync(runPaths(run).run);

/** A run that has neither a record nor agents never began. */
function readSoundRun(id: string): RunRecord | undefined {
  const path = runPaths(id).run;
  const run = readStored(path, runSchema) ?? (agentIdsOf(id).length > 0 ? mustReadStored(path, runSchema) : undefined);
  return run && relocated(run);
}

/** Gives a stand-in for a damaged record. */
export const readRun = (id: string): RunRecord | undefined =>
  orIfDamaged(
    () => readSoundRun(id),
    ({ message }) => (isRunFolder(id) ? standInRun(id, message) : undefined),
  );

export const mustReadRun = (id: string): RunRecord => readSoundRun(id) ?? notFound(runPaths(id).run);

export const readPlan = <T>(run: string, plan: z.ZodMiniType<T>): T => mustReadStored(runPaths(run).plan, plan);
export const readResult = <T>(run: string, result: z.ZodMiniType<T>): T | undefined =>
  readStored(runPaths(run).result, z.object({ result }))?.result;
export const writeResult = (run: string, result: object): void => writeStored(runPaths(run).result, { result });

const listLine = z.object({ run: text });
/** Tells a list that has no runs from one that has lost them. */
const emptyList = '\n';

/** At least the last `count` of a project's list, or `undefined` if that has to be rebuilt. */
function listedRuns(project: string, count = Number.POSITIVE_INFINITY): string[] | undefined {
  const bytesPerLine = 24;
  const { folder, runs } = checkoutPaths(project);
  const listed = readLines(runs, listLine, (count + 200) * bytesPerLine).map(({ run }) => run);
  const isNew = !existsSync(folder) && existsSync(homePaths().projects);
  return listed.length > 0 || isNew || readText(runs) === emptyList ? listed : undefined;
}

const searchRuns = (project: string): string[] => allRunIds().filter((id) => readRun(id)?.project === project);

export function recentRunsOf(project: string, count: number): RunRecord[] {
  const runs: RunRecord[] = [];
  for (const id of (listedRuns(project, count) ?? searchRuns(project)).reverse()) {
    const run = runs.length < count && readRun(id);
    // A checkout shares its list with an earlier one at its path, which may have turned up elsewhere since.
    if (run && (run.project === project || run.damage)) runs.unshift(run);
  }
  return runs;
}

/** Takes removed runs out of a project's list, and rebuilds one that is damaged. */
export function compactRunList(project: string): void {
  const kept = (listedRuns(project) ?? searchRuns(project)).filter(isRunFolder);
  const { folder, runs } = checkoutPaths(project);
  makeFolders(folder);
  replaceFile(runs, kept.map((run) => `${JSON.stringify({ run })}\n`).join('') || emptyList);
}
