import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { messageOf } from '../../util/errors.ts';
import { DamagedFile, flush, readRecord, readText, remove, treeOf } from '../../util/files.ts';
import { tryLock } from '../../util/lock.ts';
import { text, textOrNull, texts } from '../../util/stored-fields.ts';
import { appliedFile } from '../patch/patch-files.ts';
import { onDisk, parentsOf, toGitPath, toText } from '../paths.ts';
import { listJournals, lockOf } from './journal.ts';
import { removeEmptiedFolders, type Swap, swapOut } from './swap.ts';

const journalSchema = z.object({
  root: text,
  staging: text,
  moves: z.array(z.object({ path: text, before: textOrNull, after: textOrNull })),
  newFolders: texts,
  dir: text,
  /** The apply has happened once the patch folder's record is this. Absent while files are being staged. */
  record: z.optional(z.unknown()),
  /** Where the user's shell stands, relative to `root`. */
  cwd: z.optional(text),
});
export type Journal = z.infer<typeof journalSchema>;

/** Has the disk hold the names that a swap has changed, in either direction. */
export function flushMoves({ root, staging, moves }: Swap): Promise<void> {
  const folders = new Set(['', ...moves.flatMap(({ path }) => parentsOf(path))]);
  return flush([join(staging, 'old'), ...[...folders].map((folder) => onDisk(root, folder))]);
}

/** Ends the apply of a process that died. Needs the lock. */
export async function recoverJournal(home: string, file: string): Promise<string | undefined> {
  try {
    const journal = readRecord(file, journalSchema);
    return journal && (await endApply(home, file, journal));
  } catch (error) {
    if (!(error instanceof DamagedFile && error.path === file)) throw error;
    error.keepCopy();
    remove(file);
    return `${error.message} An apply may be half done: the earlier files are then in .mu-apply-*/old of that checkout.`;
  }
}

/** Ends the apply in a journal: it stands if it was recorded, and is taken back if not. Needs the lock. */
export async function endApply(home: string, file: string, journal: Journal): Promise<string> {
  const stands = (readText(appliedFile(journal.dir)) ?? 'null').trim() === JSON.stringify(journal.record);
  if (stands) removeEmptiedFolders(journal, toGitPath(journal.cwd ?? ''));
  const rescued = join(home, 'rescued', basename(journal.staging).slice(1));
  const changedSince = stands ? [] : swapOut(journal);
  for (const { path, backup } of changedSince) {
    mkdirSync(dirname(join(rescued, toText(path))), { recursive: true, mode: 0o700 });
    cpSync(backup, join(rescued, toText(path)), { verbatimSymlinks: true });
  }
  if (changedSince.length > 0) await flush([dirname(rescued), ...treeOf(rescued)]);
  await flushMoves(journal);
  // The git of a killed apply may still be writing there.
  rmSync(journal.staging, { recursive: true, force: true, maxRetries: 10 });
  await flush([journal.root]);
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
    const unlock = await tryLock(lockOf(home, file));
    if (!unlock) continue;
    try {
      sentences.push(await recoverJournal(home, file));
    } catch (error) {
      sentences.push(`An interrupted apply could not be taken back (${messageOf(error)}); fix that and run mu again.`);
    } finally {
      unlock();
    }
  }
  return sentences.filter((sentence) => sentence !== undefined);
}
