import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { dayMs } from '../../util/duration.ts';
import { currentEnvironment, type Environment } from '../../util/environment.ts';
import { listFolder, readLink, remove, replaceFile } from '../../util/files.ts';
import { git, privateGit } from '../git.ts';
import { createStore } from '../store.ts';
import { erase } from './erase.ts';
import { sweepGenerations } from './generations.ts';
import { removeDamagedObjects, succeeds } from './repair.ts';
import { claimsIn, damagedSlots, idleSlots, releasedAt, repositoriesIn, retire, slotsIn, withPool } from './slots.ts';

export interface SweepOptions {
  /** Idle worktrees to keep per repository. */
  keep: number;
  olderThanMs: number;
  dryRun?: boolean;
  /** Trees that are still needed, however old: the snapshots of agents that are queued or can be retried. */
  liveTrees?: string[];
  env?: Environment;
}

/** A snapshot may wait this long for its agent without being named in `liveTrees`. */
const graceMs = dayMs;

function entriesBefore(folder: string, time: number): string[] {
  return listFolder(folder)
    .map((name) => join(folder, name))
    .filter((path) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? time) < time);
}

/** Whether the checkout from which the pool was last filled has been deleted or moved. */
function isCheckoutGone(repo: string): boolean {
  const links = slotsIn(repo).flatMap(({ checkout }) => (readLink(checkout) ? checkout : []));
  return links.length > 0 && !links.some(existsSync);
}

async function sweepStore(repo: string, liveTrees: string[], waitMs: number, env: Environment): Promise<void> {
  const store = join(repo, 'store');
  const pins = join(store, 'refs/trees');
  // Filling and collecting pin their trees, so all that a claim needs was pinned after it began.
  const cutoff = Math.min(Date.now(), ...claimsIn(repo).map((claim) => claim.at)) - waitMs;
  const expired = entriesBefore(pins, cutoff).filter((pin) => !liveTrees.some((tree) => pin.endsWith(tree)));
  if (expired.length === 0 || damagedSlots(repo).length > 0) return;
  expired.forEach(remove);
  // The index keeps the last snapshot's files alive, which is worth their room only while there is a pool.
  if (listFolder(pins).length + listFolder(join(repo, 'pool')).length === 0) remove(join(store, 'index'));
  const place = privateGit(store, store, env);
  const collect = (): Promise<string> =>
    git(place, ['gc', '--quiet', '--prune=1.hour.ago'], { config: ['pack.window=0'] });
  await collect().catch(async () => {
    createStore(store);
    await removeDamagedObjects(store, env);
    // A pin whose tree has lost objects keeps git from collecting anything.
    for (const tree of listFolder(pins)) {
      if (await succeeds(place, ['rev-list', '--objects', '--quiet', tree])) replaceFile(join(pins, tree), `${tree}\n`);
      else remove(join(pins, tree));
    }
    await collect();
  });
}

/** Removes idle worktrees beyond `keep`, too old or without a checkout, gives their paths, and bounds the rest. */
export async function sweepPools(home: string, options: SweepOptions): Promise<string[]> {
  const { keep, olderThanMs, dryRun, liveTrees = [], env = currentEnvironment() } = options;
  const removed: string[] = [];
  for (const repo of repositoriesIn(home)) {
    const isGone = isCheckoutGone(repo);
    const since = isGone ? Number.POSITIVE_INFINITY : Date.now() - olderThanMs;
    const graves = await withPool(repo, () => {
      const surplus = idleSlots(repo).filter((slot, rank) => rank >= keep || releasedAt(slot) <= since);
      removed.push(...surplus.map((slot) => slot.files));
      return dryRun ? [] : surplus.map((slot) => retire(repo, slot));
    });
    if (dryRun) continue;
    for (const path of [...graves, ...entriesBefore(join(repo, 'scratch'), Date.now() - graceMs)])
      await erase(path, env);
    await sweepGenerations(repo, keep > 0 ? since : Number.POSITIVE_INFINITY, env);
    await sweepStore(repo, liveTrees, isGone ? 0 : graceMs, env);
    if (isGone && slotsIn(repo).length + listFolder(join(repo, 'store/refs/trees')).length === 0)
      await erase(repo, env);
  }
  return removed;
}
