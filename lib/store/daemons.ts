// Starting and reaching the processes that live under MU_HOME.

import { spawn } from 'node:child_process';
import { closeSync, openSync, writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { MuError } from '../util/errors.ts';
import { listFolder } from '../util/files.ts';
import { packageRoot } from '../util/package-root.ts';
import { connectTo, whenClosed } from '../util/socket.ts';
import { within } from '../util/timer.ts';
import { liveRunIds } from './folders.ts';
import { prepareHome } from './home.ts';
import { home, homePaths } from './paths.ts';

const readyDescriptor = 3;
const common = ['PATH', 'HOME', 'LANG', 'TMPDIR'];
/** Only the supervisor asks a model. Loading certificates doubles Node's time to start. */
const inherited = { supervisor: [...common, 'NODE_EXTRA_CA_CERTS'], runner: common };

/** The arguments for Node. */
export function daemonArguments(name: 'supervisor' | 'runner' | 'tools'): string[] {
  return [join(packageRoot, 'bin/load.js'), `${name}.cjs`];
}

/** `listening` also resolves if the daemon ends first. It gets none of the caller's secrets. */
export function startDaemon(
  name: 'supervisor' | 'runner',
  ...args: string[]
): { pid: number | null; listening: Promise<unknown> } {
  const log = openSync(homePaths().log, 'a');
  const child = spawn(process.execPath, [...daemonArguments(name), ...args], {
    cwd: '/',
    env: { ...Object.fromEntries(inherited[name].map((key) => [key, process.env[key]])), MU_HOME: home() },
    detached: true,
    stdio: ['ignore', 'ignore', log, 'pipe'],
  });
  closeSync(log);
  child.on('error', () => {}).unref();
  const ready = child.stdio[readyDescriptor] as Socket;
  const listening = within(30_000, whenClosed(ready.on('error', () => {}).resume())).then(() => ready.destroy());
  return { pid: child.pid ?? null, listening };
}

/** Gives false if whoever started this process has died meanwhile. */
export function announceReady(): boolean {
  // A log that cannot be written, as on a full disk, must not end the process.
  process.stderr.on('error', () => {});
  try {
    return writeSync(readyDescriptor, '\n') > 0;
  } catch {
    return false;
  } finally {
    closeSync(readyDescriptor);
  }
}

/** A runner is named by its mark. */
export const runnerNames = (): string[] => listFolder(homePaths().runners).filter((name) => /^\d{15}$/.test(name));

export function connectIfRunning(): Promise<Socket | undefined> {
  return connectTo(homePaths().socket);
}

export async function connectToSupervisor(): Promise<Socket> {
  for (let attempt = 0; attempt < 8; attempt++) {
    const socket = await connectIfRunning();
    if (socket) return socket;
    prepareHome();
    await startDaemon('supervisor').listening;
  }
  throw new MuError('failure', `The supervisor does not start; its log is ${homePaths().log}.`);
}

/** Starts another supervisor whenever one dies while a run is live. Resolves when `signal` aborts or none is. */
export async function keepSupervisor(signal?: AbortSignal): Promise<void> {
  while (!signal?.aborted && liveRunIds().length > 0) {
    const socket = await connectToSupervisor();
    const leave = (): void => void socket.destroy();
    if (signal?.aborted) leave();
    signal?.addEventListener('abort', leave);
    await whenClosed(socket.resume());
    signal?.removeEventListener('abort', leave);
  }
}
