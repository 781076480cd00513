import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { listFolder } from '../os/files.ts';

const keyOf = (root: string): string => createHash('sha256').update(root).digest('hex').slice(0, 16);

export const journalFile = (home: string, root: string): string => join(home, 'applying', `${keyOf(root)}.json`);

/** Held while the files at `root`, or a patch folder for them, are being changed. */
export const applyLock = (home: string, root: string): string => join(home, 'apply-locks', keyOf(root));

export function listJournals(home: string): string[] {
  const folder = join(home, 'applying');
  return listFolder(folder).flatMap((name) => (name.endsWith('.json') ? join(folder, name) : []));
}

/** Every command asks this, so it is one readdir. It is also true while an apply is running. */
export function hasInterruptedApply(home: string): boolean {
  return listJournals(home).length > 0;
}
