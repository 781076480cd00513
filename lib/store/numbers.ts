// The ids of runs and agents. The last of each is the name of an empty file, which cannot be damaged as content can.
import { lstatSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, readRecord, unlessDamaged } from '../util/files.ts';
import { number } from '../util/stored-fields.ts';
import { agentIdsOf, allRunIds } from './folders.ts';
import { homePaths, makeFolders } from './paths.ts';

type Counter = 'run' | 'agent';

const markOf = (counter: Counter, last: number): string => join(homePaths().lastIds, `${counter}-${last}`);

/** Call it before a run is removed, since without a mark the folders are all that there is to go by. */
export function markLastNumber(counter: Counter): number {
  const { lastIds, counters } = homePaths();
  const marks = listFolder(lastIds).flatMap((name) =>
    name.startsWith(`${counter}-`) ? Number(name.split('-')[1]) : [],
  );
  if (marks.length > 0) return Math.max(...marks);
  // An earlier mu counted in this file.
  const counted = unlessDamaged(() => readRecord(counters, z.object({ run: number, agent: number })))?.[counter] ?? 0;
  const stored = allRunIds().flatMap((run) => (counter === 'run' ? Number(run.slice(1)) : agentIdsOf(run)));
  const last = stored.reduce((highest, id) => Math.max(highest, id), counted);
  makeFolders(lastIds);
  writeFileSync(markOf(counter, last), '');
  return last;
}

/** Only the supervisor counts. A number is marked before it is used, and one whose name is taken is passed over. */
export function nextNumber(counter: Counter): number {
  const prefix = counter === 'run' ? `${homePaths().runs}/r` : `${homePaths().agents}/`;
  const last = markLastNumber(counter);
  let next = last + 1;
  while (lstatSync(prefix + next, { throwIfNoEntry: false })) next++;
  renameSync(markOf(counter, last), markOf(counter, next));
  return next;
}
