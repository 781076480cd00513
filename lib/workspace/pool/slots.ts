// A slot is one pooled worktree: a folder that the agent can write, and beside it what mu must be able to trust.
import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, readRecord, unlessDamaged } from '../../util/files.ts';
import { withLock } from '../../util/lock.ts';
import { flag, number, text, texts } from '../../util/stored-fields.ts';
import { repositorySchema, type Worktree, worktreeSchema } from '../shapes.ts';

export type { Worktree };

const claimSchema = z.object({ owner: text, worktree: worktreeSchema, repository: repositorySchema, at: number });
export type Claim = z.infer<typeof claimSchema>;

/** Exists only while the files are those of a finished fill, under the present claim. */
const fillingSchema = z.object({
  tree: text,
  /** Ignored paths that were copied from the user's checkout. */
  copies: texts,
  /** Set if its files have the user's times. It lists what would be among the copies, and is in a generation. */
  frozen: z.optional(texts),
  /** The state in which the agent got its own index. */
  indexStamp: z.optional(text),
  ignoreRulesEdited: z.optional(flag),
});
export type Filling = z.infer<typeof fillingSchema>;

export function slotOf({ path }: Pick<Worktree, 'path'>) {
  const folder = dirname(path);
  return {
    folder,
    files: path,
    claim: join(folder, 'claim.json'),
    filling: join(folder, 'filling.json'),
    index: join(folder, 'index'),
    exclude: join(folder, 'exclude'),
    stamps: join(folder, 'stamps'),
    /** Names the generation below the files, for whose overlays `work` is. */
    generation: join(folder, 'generation'),
    work: join(folder, 'work'),
    /** Links to the user's objects and files, whose own paths the worktree may cover in a sandbox. */
    history: join(folder, 'history'),
    checkout: join(folder, 'checkout'),
  };
}

export type Slot = ReturnType<typeof slotOf>;

/** Tools such as Compose name things after their folder, so it is named after the repository. Older slots have `files`. */
export function slotNamed(repo: string, name: string): Slot {
  const older = join(repo, 'pool', name, 'files');
  return slotOf({ path: existsSync(older) ? older : join(dirname(older), basename(repo)) });
}

export const slotsIn = (repo: string): Slot[] => listFolder(join(repo, 'pool')).map((name) => slotNamed(repo, name));
/** A slot whose claim is damaged is nobody's, and yet not idle: it may hold edits. The supervisor repairs it. */
export const claimOf = (slot: Slot): Claim | undefined => unlessDamaged(() => readRecord(slot.claim, claimSchema));
export const readFilling = (slot: Slot): Filling | undefined =>
  unlessDamaged(() => readRecord(slot.filling, fillingSchema));
export const claimsIn = (repo: string): Claim[] => slotsIn(repo).flatMap((slot) => claimOf(slot) ?? []);
export const damagedSlots = (repo: string): Slot[] =>
  slotsIn(repo).filter((slot) => existsSync(slot.claim) && !claimOf(slot));

/** `repos/` may be a folder of the user's own, so mu's are told by their names and by what mu makes first in one. */
export function repositoriesIn(home: string): string[] {
  return listFolder(join(home, 'repos'))
    .map((name) => join(home, 'repos', name))
    .filter(
      (repo) =>
        /-[\da-f]{10}$/.test(repo) && ['pool-lock', 'store/refs/trees'].some((own) => existsSync(join(repo, own))),
    );
}

/** The newest first: a spare may still hold a worktree that did not suit its agent. */
export const listClaims = (home: string): Claim[] =>
  repositoriesIn(home)
    .flatMap(claimsIn)
    .sort((one, other) => other.at - one.at);

/** Removing the claim file is the last change to an idle slot's folder. */
export const releasedAt = (slot: Slot): number => statSync(slot.folder).mtimeMs;

/** The most recently released first: its files are the closest to what the next agent needs. */
export function idleSlots(repo: string): Slot[] {
  return slotsIn(repo)
    .filter((slot) => !existsSync(slot.claim))
    .sort((one, other) => releasedAt(other) - releasedAt(one));
}

export const withPool = <T>(repo: string, work: () => T): Promise<T> =>
  withLock(join(repo, 'pool-lock'), async () => work());

/** Takes a slot out of the pool in one step, and says where it now waits to be deleted. */
export function retire(repo: string, slot: Slot): string {
  const grave = join(repo, 'scratch', crypto.randomUUID());
  mkdirSync(dirname(grave), { recursive: true });
  renameSync(slot.folder, grave);
  return grave;
}
