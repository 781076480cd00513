// A tree is found by a mark that its processes inherit, since a daemon leaves its parent, group and session.
// The mark is a variable and, on Linux, also the unused file-lock limit, which outlasts `env -i` and a new title.
import { readFileSync } from 'node:fs';
import type { Environment } from './environment.ts';
import { findProgram } from './find-program.ts';

export const markVariable = 'MU_TREE';

export function newMark(): string {
  return String(Math.floor((1 + Math.random() * 8) * 1e14));
}

/** What to put before a command line, whose environment must also have the mark. */
export function markingPrefix(mark: string, env: Environment): string[] {
  const prlimit = process.platform === 'linux' && findProgram('prlimit', env);
  return prlimit ? [prlimit, `--locks=${mark}:`, '--'] : [];
}

export function readProc(pid: number | 'self', file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return ''; // Gone, or another user's.
  }
}

export function limitMarkOf(pid: number | 'self'): string | undefined {
  return /^Max file locks +(\d+)/m.exec(readProc(pid, 'limits'))?.[1];
}
