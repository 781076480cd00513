// A lock is a listening socket, so the kernel frees it however its holder dies, and waiters need not poll.
// Each holder links its socket to the next number: only one can, and no stale lock is ever removed in a race.
import { linkSync, mkdirSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { hasCode, MuError } from './errors.ts';
import { listFolder, remove } from './files.ts';
import { connectTo, listenAt, whenClosed } from './socket.ts';

export type Unlock = () => void;

const turnsIn = (folder: string): number[] => listFolder(folder).map(Number).filter(Number.isInteger);
const lastTurn = (folder: string): number => Math.max(0, ...turnsIn(folder));

async function takeTurn(folder: string, turn: number): Promise<Unlock | undefined> {
  const waiters = new Set<Socket>();
  const server = createServer((waiter) => {
    waiters.add(waiter.unref().resume());
    waiter.on('error', () => {}).on('close', () => waiters.delete(waiter));
  }).unref();
  const unlock: Unlock = () => {
    server.close();
    for (const waiter of waiters) waiter.destroy();
  };
  const draft = join(folder, `draft-${process.pid}-${Math.random().toString(36).slice(2, 8)}`);
  await listenAt(server, draft);
  try {
    linkSync(draft, join(folder, String(turn)));
    if (lastTurn(folder) === turn) {
      for (const earlier of turnsIn(folder)) if (earlier < turn) remove(join(folder, String(earlier)));
      return unlock;
    }
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  } finally {
    remove(draft);
  }
  unlock();
  return undefined;
}

/** The lock, or a connection to its holder that closes when it lets go. */
async function contend(folder: string): Promise<Unlock | Socket> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (;;) {
    const turn = lastTurn(folder);
    const outcome = (await connectTo(join(folder, String(turn)))) ?? (await takeTurn(folder, turn + 1));
    if (outcome) return outcome;
  }
}

export async function tryLock(folder: string): Promise<Unlock | undefined> {
  const outcome = await contend(folder);
  if (typeof outcome === 'function') return outcome;
  outcome.destroy();
  return undefined;
}

export async function withLock<T>(folder: string, work: () => Promise<T>, patienceMs = 600_000): Promise<T> {
  let outcome = await contend(folder);
  while (typeof outcome !== 'function') {
    const holder = outcome;
    const late = await Promise.race([
      whenClosed(holder.resume()),
      new Promise<true>((resolve) => holder.setTimeout(patienceMs, () => resolve(true))),
    ]);
    holder.destroy();
    if (late) throw new MuError('failure', `Another mu process still holds ${folder}; try again when it has finished.`);
    outcome = await contend(folder);
  }
  try {
    return await work();
  } finally {
    outcome();
  }
}
