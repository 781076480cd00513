import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listFolder } from '../../util/files.ts';
import { shortHash } from '../../util/short-hash.ts';

export const journalFile = (home: string, root: string): string => join(home, 'applying', `${shortHash(root)}.json`);

/** Held while the files at `root`, or a patch folder for them, are being changed. */
export const applyLock = (home: string, root: string): string => join(home, 'apply-locks', shortHash(root));

/** The lock was made before the journal, and so tells one from a file of the user's own. */
export const lockOf = (home: string, journal: string): string => join(home, 'apply-locks', basename(journal, '.json'));

export function listJournals(home: string): string[] {
  const folder = join(home, 'applying');
  return listFolder(folder).flatMap((name) =>
    name.endsWith('.json') && existsSync(lockOf(home, name)) ? join(folder, name) : [],
  );
}

/** Every command asks this, so it is one readdir. It is also true while an apply is running. */
export function hasInterruptedApply(home: string): boolean {
  return listJournals(home).length > 0;
}
