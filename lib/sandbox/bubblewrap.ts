import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../util/environment.ts';
import { findProgram } from '../util/find-program.ts';
import { runProgram } from '../util/run.ts';

/** Shows `blank` at `path`, read-only. */
export interface Mask {
  path: string;
  blank: string;
}

export interface Mounts {
  /** Made read-only. */
  protect: string[];
  /** Emptied, but for `readable` and `writable`. */
  hide: string;
  readable: string[];
  writable: string[];
  masks?: Mask[];
}

/** bubblewrap would die of a signal that is meant for the command, such as a typed Ctrl-C, and take it along. */
export const shield = ['/usr/bin/env', '--ignore-signal=INT,QUIT,TERM'];
export const unshield = ['/usr/bin/env', '--default-signal=INT,QUIT,TERM'];
/** With these, root could undo the mounts or look past them. */
const rootPowers = ['CAP_SYS_ADMIN', 'CAP_SYS_PTRACE', 'CAP_DAC_READ_SEARCH'];

function sandbox(bubblewrap: string, options: string[]): string[] {
  const powers = process.getuid?.() === 0 ? rootPowers.flatMap((power) => ['--cap-drop', power]) : [];
  const base = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', '--die-with-parent', ...powers];
  return [...shield, bubblewrap, ...base, ...options, '--', ...unshield];
}

/** Through tmux, an agent could run anything outside the sandbox. */
function hideTmux(env: Environment): string[] {
  const folders = new Set(['/tmp', env.TMUX_TMPDIR || '/tmp'].map((base) => join(base, `tmux-${process.getuid?.()}`)));
  const sockets = [env.TMUX?.split(',')[0] ?? ''];
  const present = (paths: Iterable<string>): string[] =>
    [...paths].filter(existsSync).map((path) => realpathSync(path));
  return [
    ...present(sockets).flatMap((socket) => ['--ro-bind', '/dev/null', socket]),
    ...present(folders).flatMap((folder) => ['--perms', '0700', '--tmpfs', folder]),
  ];
}

/** What to put before a command line. Later mounts cover earlier ones. */
export function confiningPrefix(bubblewrap: string, mounts: Mounts, cwd: string, callerEnv: Environment): string[] {
  const bind = (option: string, paths: string[]): string[] => paths.flatMap((path) => [option, path, path]);
  return sandbox(bubblewrap, [
    ...bind('--ro-bind', mounts.protect),
    ...hideTmux(callerEnv),
    ...['--tmpfs', mounts.hide],
    ...bind('--ro-bind-try', mounts.readable),
    ...bind('--bind', mounts.writable),
    ...(mounts.masks ?? []).flatMap(({ path, blank }) => ['--ro-bind', blank, path]),
    ...['--remount-ro', mounts.hide, '--chdir', cwd],
  ]);
}

export type Confinement = { bubblewrap: string; problem: null } | { bubblewrap: null; problem: string };

const working = new Set<string>();

/** An installed bubblewrap may still be refused its namespaces, so it is tried. */
export async function findConfinement(env: Environment): Promise<Confinement> {
  const bubblewrap = findProgram('bwrap', env);
  if (!bubblewrap) return { bubblewrap: null, problem: 'bubblewrap is not installed' };
  if (!working.has(bubblewrap)) {
    const { exitCode, complaints } = await runProgram([...sandbox(bubblewrap, []), '/bin/sh', '-c', ':'], {
      timeout: 10_000,
    });
    if (exitCode !== 0) return { bubblewrap: null, problem: complaints.split('\n')[0] ?? '' };
    working.add(bubblewrap);
  }
  return { bubblewrap, problem: null };
}
