import { join } from 'node:path';
import { execa } from 'execa';
import { currentEnvironment, type Environment } from '../os/environment.ts';
import { MuError } from '../os/errors.ts';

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
  // A quarter smaller, and so quicker to write.
  'index.version=4',
];

/** Git as the user configured it, in the repository that holds `cwd`. */
export function userGit(cwd: string, env: Environment): GitPlace {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith('GIT_') || keptVariables.test(name));
  return { cwd, env: { ...Object.fromEntries(kept), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' } };
}

/** Git with nobody's configuration, on the files in `cwd`. */
export function privateGit(gitDir: string, cwd: string, env: Environment): GitPlace {
  const own = { GIT_DIR: gitDir, GIT_WORK_TREE: cwd, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  // Else glibc returns zlib's buffers to the kernel after each file, and storing many takes over twice as long.
  return withVariables(userGit(cwd, env), { ...own, MALLOC_TOP_PAD_: '4000000' });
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

/** Input and output have one character per byte, as a `GitPath` has. */
export async function run(place: GitPlace, program: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await execa(program, args, {
    ...place,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: Buffer.from(options.input, 'latin1') }),
    extendEnv: false,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 500_000_000,
    timeout: 30 * 60_000,
    reject: false,
  });
  const decode = (bytes: Uint8Array | undefined, encoding: BufferEncoding) =>
    Buffer.from(bytes ?? []).toString(encoding);
  if ([0, ...(options.answers ?? [])].includes(result.exitCode ?? -1)) return decode(result.stdout, 'latin1');
  const complaints = decode(result.stderr, 'utf8').trim().split('\n');
  const complaint = complaints.find((line) => /^(fatal|error): /.test(line)) ?? complaints[0];
  const cause = (complaint || result.originalMessage || result.signal)?.replace(/^(fatal|error): /, '');
  throw new MuError('failure', `${program} failed in ${place.cwd} (${cause}); fix that and try again.`);
}

/** Like `Promise.all`, but nothing is still running when it fails, so the caller can clean up. */
export async function together<T extends unknown[]>(...jobs: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** For a checkout that mu itself keeps, as it does of a caller's on another machine. */
export const mirrorGit = (root: string): GitPlace => privateGit(join(root, '.git'), root, currentEnvironment());
