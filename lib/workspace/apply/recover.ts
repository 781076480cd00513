import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../util/errors.ts';
import { readJson, remove } from '../../util/files.ts';
import { tryLock } from '../../util/lock.ts';
import { type Applied, readApplied } from '../patch/patch-files.ts';
import { toGitPath, toText } from '../paths.ts';
import { applyLock, listJournals } from './journal.ts';
import { removeEmptiedFolders, type Swap, swapOut } from './swap.ts';

export interface Journal extends Swap {
  dir: string;
  /** The apply has happened once the patch folder's record is this. Absent while files are being staged. */
  record?: Applied | null;
  /** Where the user's shell stands, relative to `root`. */
  cwd?: string;
}

/** Ends the apply in a journal: it stands if it was recorded, and is taken back if not. Needs the lock. */
export function settle(home: string, file: string): string | undefined {
  const journal = readJson<Journal>(file);
  if (!journal) return undefined;
  const stands = JSON.stringify(readApplied(journal.dir) ?? null) === JSON.stringify(journal.record);
  if (stands) removeEmptiedFolders(journal, toGitPath(journal.cwd ?? ''));
  const rescued = join(home, 'rescued', basename(journal.staging).slice(1));
  const changedSince = stands ? [] : swapOut(journal);
  for (const { path, backup } of changedSince) {
    mkdirSync(dirname(join(rescued, toText(path))), { recursive: true });
    cpSync(backup, join(rescued, toText(path)), { verbatimSymlinks: true });
  }
  // The git of a killed apply may still be writing there.
  rmSync(journal.staging, { recursive: true, force: true, maxRetries: 10 });
  remove(file);
  const subject = `An interrupted apply in ${journal.root}`;
  if (stands) return `${subject} was finished.`;
  if (changedSince.length === 0) return `${subject} was taken back; run it again.`;
  const names = changedSince.map(({ path }) => toText(path)).join(', ');
  return `${subject} was taken back, except in ${names}, which you have changed since; the versions from before it are in ${rescued}.`;
}

/** Settles the applies whose processes died, and gives a sentence about each. */
export async function recoverApplies(home: string): Promise<string[]> {
  const sentences: (string | undefined)[] = [];
  for (const file of listJournals(home)) {
    const root = readJson<Journal>(file)?.root;
    const unlock = root && (await tryLock(applyLock(home, root)));
    if (!unlock) continue;
    try {
      sentences.push(settle(home, file));
    } catch (error) {
      sentences.push(
        `An interrupted apply in ${root} could not be taken back (${messageOf(error)}); fix that and run mu again.`,
      );
    } finally {
      unlock();
    }
  }
  return sentences.filter((sentence) => sentence !== undefined);
}
