// Which runs and agents there are. MU_HOME may also hold folders of the user's own, under any of these names.
import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson, remove, unlessDamaged } from '../util/files.ts';
import { homePaths, runPaths } from './paths.ts';

const runsIn = (folder: string): string[] =>
  listFolder(folder)
    .filter((name) => /^r\d+$/.test(name))
    .sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)));

/** A run's first two folders tell it from a folder that mu did not make. */
export const isRunFolder = (run: string): boolean =>
  existsSync(runPaths(run).board) && existsSync(runPaths(run).agents);

/** A run is live while it is unfinished or has a runner: a new supervisor must take it up. */
const liveMark = (run: string): string => join(homePaths().live, run);
export const markLive = (run: string): void => writeFileSync(liveMark(run), '');
export const unmarkLive = (run: string): void => remove(liveMark(run));
export function isLive(run: string): boolean {
  const mark = lstatSync(liveMark(run), { throwIfNoEntry: false });
  return mark?.isFile() === true && mark.size === 0;
}

/** These lists are oldest first. */
export const liveRunIds = (): string[] => runsIn(homePaths().live).filter(isLive);
export const allRunIds = (): string[] => runsIn(homePaths().runs).filter(isRunFolder);

/** Folders that may be what is left of a run: they lack its folders, and have a `run.json` that is no JSON. */
export function doubtfulRunIds(): string[] {
  const isUnreadable = (path: string): boolean => existsSync(path) && !unlessDamaged(() => readJson(path));
  return runsIn(homePaths().runs).filter((run) => !isRunFolder(run) && isUnreadable(runPaths(run).run));
}

/** Without its primary. */
export function agentIdsOf(run: string): number[] {
  return listFolder(runPaths(run).agents)
    .map(Number)
    .filter((id) => id > 0)
    .sort((a, b) => a - b);
}
