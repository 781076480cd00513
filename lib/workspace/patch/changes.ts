import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../../util/files.ts';
import { type GitPlace, git } from '../git.ts';
import type { Entry } from '../index-file.ts';
import type { GitPath } from '../paths.ts';

export interface Change {
  path: GitPath;
  before: Entry | null;
  after: Entry | null;
}

export function newChangesFolder(dir: string): string {
  const folder = join(dir, `changes-${randomUUID()}`);
  mkdirSync(join(folder, 'objects/pack'), { recursive: true });
  return folder;
}

/** Stores the changes with the blobs on both their sides. */
export async function writeChanges(place: GitPlace, folder: string, changes: Change[]): Promise<void> {
  const entries = changes.flatMap(({ before, after }) => [before, after]);
  const input = entries.map((entry) => (entry ? `${entry.slice(7)}\n` : '')).join('');
  writeJson(join(folder, 'changes.json'), changes);
  if (!input) return;
  // Git builds the pack among its objects and renames it, so those must be on the same file system.
  await git(place, ['pack-objects', '--quiet', '--window=0', join(folder, 'objects/pack/pack')], {
    input,
    config: ['core.bigFileThreshold=1m'],
  });
}

export function readChanges(folder: string): Change[] {
  return JSON.parse(readFileSync(join(folder, 'changes.json'), 'utf8')) as Change[];
}

export const reversed = (changes: Change[]): Change[] =>
  changes.map(({ path, before, after }) => ({ path, before: after, after: before }));

/** What leads from the result of `earlier` to that of `later`, when both start from the same files. */
export function changesBetween(earlier: Change[], later: Change[]): Change[] {
  const steps = new Map(reversed(earlier).map((change) => [change.path, change]));
  for (const change of later) steps.set(change.path, { ...(steps.get(change.path) ?? change), after: change.after });
  return [...steps.values()].filter(({ before, after }) => before !== after);
}
