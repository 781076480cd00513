import { chmodSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, remove, replaceFile } from '../util/files.ts';
import { appendLines, readLines } from '../util/json-lines.ts';
import { agentIdsOf } from './agents.ts';
import { mustReadStored, readStored, writeStored } from './format.ts';
import { home, homePaths, makeFolders, projectPaths, runPaths } from './paths.ts';
import type { RunRecord } from './run.ts';

export function prepareHome(): void {
  makeFolders(home());
  chmodSync(home(), 0o700);
  const { runs, agents, live, runners, supervisor, eventsFolder } = homePaths();
  makeFolders(runs, agents, live, runners, supervisor, eventsFolder);
}

/** Only the supervisor counts. The count is stored before the number is used, so none is used twice. */
export function nextNumber(counter: 'run' | 'agent'): number {
  const counters = readStored<Record<typeof counter, number>>(homePaths().counters) ?? { run: 0, agent: 0 };
  counters[counter]++;
  writeStored(homePaths().counters, counters);
  return counters[counter];
}

/** `packet` is a folder that becomes the run's own. */
export function createRun(run: RunRecord, plan: object, packet?: string): void {
  const paths = runPaths(run.id);
  const project = projectPaths(run.project);
  markLive(run.id);
  makeFolders(paths.agents, paths.board, project.folder);
  if (packet) renameSync(packet, paths.packet);
  writeStored(paths.plan, plan);
  appendLines(project.runs, [{ run: run.id }]);
  writeRun(run);
}

export function writeRun(run: RunRecord): void {
  const paths = runPaths(run.id);
  // A confined agent sees only the board's folder, and `mu board --follow` must end there too.
  if (run.finishedAt === null) remove(paths.closed);
  else writeFileSync(paths.closed, '');
  writeStored(paths.run, run);
}

export function removeRun(run: string): void {
  remove(runPaths(run).run);
  for (const id of agentIdsOf(run)) remove(join(homePaths().agents, String(id)));
  remove(runPaths(run).folder);
}

export const isStored = (run: string): boolean => existsSync(runPaths(run).run);
export const readRun = (run: string): RunRecord | undefined => readStored(runPaths(run).run);
export const mustReadRun = (run: string): RunRecord => mustReadStored(runPaths(run).run);
export const readPlan = <T>(run: string): T => mustReadStored(runPaths(run).plan);
export const readResult = <T>(run: string): T | undefined => readStored<{ result: T }>(runPaths(run).result)?.result;
export const writeResult = (run: string, result: object): void => writeStored(runPaths(run).result, { result });

/** A run is live while it is unfinished or has a runner: a new supervisor must take it up. */
export const markLive = (run: string): void => writeFileSync(join(homePaths().live, run), '');
export const unmarkLive = (run: string): void => remove(join(homePaths().live, run));

const runsIn = (folder: string): string[] =>
  listFolder(folder)
    .filter((name) => /^r\d+$/.test(name))
    .sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)));

/** These lists are oldest first. */
export const liveRunIds = (): string[] => runsIn(homePaths().live);
export const allRunIds = (): string[] => runsIn(homePaths().runs);

export function recentRunsOf(project: string, count: number): RunRecord[] {
  const bytesPerLine = 24;
  const lines = readLines<{ run: string }>(projectPaths(project).runs, (count + 200) * bytesPerLine);
  const runs: RunRecord[] = [];
  for (const line of lines.reverse()) {
    const run = runs.length < count && readRun(line.run);
    if (run) runs.unshift(run);
  }
  return runs;
}

/** Takes removed runs out of a project's list. */
export function compactRunList(project: string): void {
  const stored = new Set(allRunIds());
  const path = projectPaths(project).runs;
  const kept = readLines<{ run: string }>(path).filter(({ run }) => stored.has(run));
  replaceFile(path, kept.map((line) => `${JSON.stringify(line)}\n`).join(''));
}
