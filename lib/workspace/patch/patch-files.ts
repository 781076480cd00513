// A patch folder. It has no absolute paths and needs no other object, so it can be copied to another machine.
//   patch.json      the current patch          applied.json   what of it is in the user's files
//   branch.json     the branch that it was committed to
//   changes-ID/     changes.json, objects/ and diff of one patch, or of one way back from an apply

import { createReadStream, openSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { MuError } from '../../util/errors.ts';
import { listFolder, readJson, remove, writeJson } from '../../util/files.ts';

export interface PatchFile {
  path: string;
  /** Both are null for a binary file. */
  added: number | null;
  removed: number | null;
}

export interface StoredPatch {
  format: 1;
  /** The name of its folder of changes. */
  changes: string;
  from: string;
  to: string;
  /** The user's HEAD when the agent started. */
  head: string | null;
  savedAt: number;
}

export interface Applied {
  patch: StoredPatch;
  /** The folders of changes that take each apply out again, oldest first. */
  undo: string[];
}

export const patchFile = (dir: string): string => join(dir, 'patch.json');
export const appliedFile = (dir: string): string => join(dir, 'applied.json');
export const readApplied = (dir: string): Applied | undefined => readJson<Applied>(appliedFile(dir));

const branchFile = (dir: string): string => join(dir, 'branch.json');

/** The branch that the current patch was committed to. */
export function branchOf(dir: string): string | null {
  const noted = readJson<{ name: string; to: string }>(branchFile(dir));
  return noted && noted.to === readPatch(dir)?.to ? noted.name : null;
}

export const noteBranch = (dir: string, name: string): void =>
  writeJson(branchFile(dir), { name, to: readPatch(dir)?.to });

export function readPatch(dir: string): StoredPatch | undefined {
  const patch = readJson<StoredPatch>(patchFile(dir));
  if (!patch || patch.format === 1) return patch;
  throw new MuError('failure', `The patch in ${dir} was stored by another version of mu; use that version for it.`);
}

export function requirePatch(dir: string): StoredPatch {
  const patch = readPatch(dir);
  if (!patch)
    throw new MuError('failure', 'The agent changed no files, so there is no patch; see its report with mu show.');
  return patch;
}

/** A patch that `git apply` accepts; empty when nothing changed. */
export function readDiff(dir: string): Readable {
  const patch = readPatch(dir);
  // Opened at once, so that a resumed agent cannot replace it under the reader.
  return patch ? createReadStream('', { fd: openSync(join(dir, patch.changes, 'diff'), 'r') }) : Readable.from([]);
}

export const laterSteps = (dir: string, chain: string[]): string[] =>
  chain.includes(dir) ? chain.slice(chain.indexOf(dir) + 1) : [];

/** Whether the current patch is in the user's files, by itself or within a later step that was built on it. */
export function isApplied(dir: string, chain: string[] = []): boolean {
  const patch = readPatch(dir);
  if (!patch) return false;
  if (readApplied(dir)?.patch.to === patch.to) return true;
  return laterSteps(dir, chain).some((step) => (readApplied(step)?.patch.savedAt ?? 0) >= patch.savedAt);
}

/** Call it with the folder's lock held. */
export function removeUnusedChanges(dir: string): void {
  const applied = readApplied(dir);
  const used = [readPatch(dir)?.changes, applied?.patch.changes, ...(applied?.undo ?? [])];
  for (const name of listFolder(dir)) if (name.startsWith('changes-') && !used.includes(name)) remove(join(dir, name));
}

/** The start of the diff, for a reader with little room. */
export async function readDiffUpTo(dir: string, maxBytes: number): Promise<{ text: string; whole: boolean }> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of readDiff(dir)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > maxBytes) break;
  }
  return { text: bytes.toString('utf8', 0, maxBytes), whole: bytes.length <= maxBytes };
}
