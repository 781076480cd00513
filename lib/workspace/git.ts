import { join } from 'node:path';
import { currentEnvironment, type Environment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { shellQuote } from '../util/plain.ts';
import { runProgram } from '../util/run.ts';
import { type GitPath, joinRecords } from './paths.ts';

/** Where and how git runs. */
export interface GitPlace {
  cwd: string;
  env: Environment;
}

interface GitOptions {
  input?: string;
  config?: string[];
  /** Exit codes besides 0 that are answers, not failures. */
  answers?: number[];
  /** Makes a folder that cannot be read a failure. Git itself only warns of one. */
  mustReadAll?: boolean;
  /** A failure is none if each line of its complaints matches this. */
  tolerated?: RegExp;
}

// Of the caller's GIT_ variables only these are kept: the rest point at another repository or change the output.
const keptVariables = /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|CEILING_DIRECTORIES|(AUTHOR|COMMITTER)_.*)$/;

const settings = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'core.ignoreStat=false',
  'submodule.recurse=false',
  // A partial clone fetches as it reads, and a fetch would go on to repack the user's repository.
  'maintenance.auto=false',
];

/** Git as the user configured it, in the repository that holds `cwd`. */
export function userGit(cwd: string, env: Environment): GitPlace {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith('GIT_') || keptVariables.test(name));
  return { cwd, env: { ...Object.fromEntries(kept), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' } };
}

/** Git with nobody's configuration, on the files in `cwd`. */
export function privateGit(gitDir: string, cwd: string, env: Environment): GitPlace {
  const own = { GIT_DIR: gitDir, GIT_WORK_TREE: cwd, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return withVariables(userGit(cwd, env), own);
}

export function withVariables(place: GitPlace, variables: Environment): GitPlace {
  return { cwd: place.cwd, env: { ...place.env, ...variables } };
}

export const withIndex = (place: GitPlace, index: string): GitPlace => withVariables(place, { GIT_INDEX_FILE: index });

export const git = (place: GitPlace, args: string[], options: GitOptions = {}): Promise<string> =>
  run(
    place,
    'git',
    [...[...settings, ...(options.config ?? [])].flatMap((setting) => ['-c', setting]), ...args],
    options,
  );

/** Runs a program. Its input and output have one character per byte, as a `GitPath` has. */
export async function run(place: GitPlace, program: string, args: string[], options: GitOptions = {}): Promise<string> {
  const input = options.input === undefined ? undefined : Buffer.from(options.input, 'latin1');
  const { exitCode, stdout, complaints } = await runProgram([program, ...args], {
    ...place,
    input,
    timeout: 30 * 60_000,
  });
  const isIncomplete = options.mustReadAll && complaints.includes('Permission denied');
  if ([0, ...(options.answers ?? [])].includes(exitCode ?? -1) && !isIncomplete) return stdout.toString('latin1');
  if (complaints.split('\n').every((line) => options.tolerated?.test(line))) return stdout.toString('latin1');
  const cause = /^(?:fatal|error): (.*)/m.exec(complaints)?.[1] ?? complaints.split('\n')[0];
  throw new MuError('failure', `${program} failed in ${place.cwd} (${cause}); fix that and try again.`);
}

/** Runs a GNU program on any number of paths, with `after` behind them. Those that have gone meanwhile are no failure. */
export async function runOnPaths(
  { cwd, env }: GitPlace,
  argv: string[],
  paths: GitPath[],
  after: string[] = [],
): Promise<string> {
  if (paths.length === 0) return '';
  const script = `exec ${argv.map(shellQuote).join(' ')} "$@" ${after.map(shellQuote).join(' ')}`;
  const options = { input: joinRecords(paths), tolerated: /: (No such file or directory|Not a directory)$/ };
  return run({ cwd, env: { ...env, LC_ALL: 'C' } }, 'xargs', ['-0', '/bin/sh', '-c', script, 'sh'], options);
}

/** Like `Promise.all`, but nothing is still running when it fails, so the caller can clean up. */
export async function together<T extends unknown[]>(...jobs: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** Git in the copy that mu keeps of a checkout on another machine. */
export const mirrorGit = (root: string): GitPlace => privateGit(join(root, '.git'), root, currentEnvironment());
