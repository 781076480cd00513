import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../util/environment.ts';
import { MuError, messageOf } from '../util/errors.ts';
import { findProgram } from '../util/find-program.ts';
import { isOlder } from '../util/version.ts';
import { git, userGit } from './git.ts';
import { toText } from './paths.ts';
import { projectRoot } from './project-root.ts';

export interface Repository {
  root: string;
  gitDir: string;
  commonDir: string;
  /** Where the caller stands, relative to `root`; empty at the root. */
  subdirectory: string;
  /** What git is in the middle of, such as `rebase`. */
  operation: string | null;
}

export interface Workspace {
  repository: Repository;
  /** MU_HOME */
  home: string;
  /** The caller's; never stored. */
  env: Environment;
}

const operations = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export const oldestGit = '2.38';
const checkedPrograms = new Set<string>();

async function requireGit(env: Environment): Promise<void> {
  const program = findProgram('git', env);
  if (!program) throw new MuError('failure', `git is not on the PATH; install git ${oldestGit} or later.`);
  if (checkedPrograms.has(program)) return;
  const version = (await git(userGit('/', env), ['version'])).replace('git version', '').trim();
  if (isOlder(version, oldestGit)) {
    throw new MuError('failure', `git ${version} cannot merge without a checkout; install git ${oldestGit} or later.`);
  }
  checkedPrograms.add(program);
}

/** Gives null only outside a repository: an agent then edits in place, so doubt must be an error. */
export async function findRepository(cwd: string, env: Environment): Promise<Repository | null> {
  if (!existsSync(cwd)) throw new MuError('usage', `${cwd} does not exist; name a folder that does.`);
  const nearest = projectRoot(cwd);
  if (!existsSync(join(nearest, '.git'))) return null;
  const questions = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir', '--show-prefix'];
  const [usable, answer] = await Promise.allSettled([
    requireGit(env),
    git(userGit(cwd, env), ['rev-parse', ...questions]),
  ]);
  if (usable.status === 'rejected') throw usable.reason;
  if (answer.status === 'rejected') {
    const message = messageOf(answer.reason);
    if (message.includes('not a git repository (or any')) return null;
    if (!message.includes('dubious ownership')) throw answer.reason;
    const fix = `git config --global --add safe.directory ${nearest}`;
    throw new MuError('failure', `git refuses ${nearest} because another user owns it; if you trust it, run: ${fix}`);
  }
  const [root = '', gitDir = '', commonDir = '', ...prefix] = toText(answer.value).split('\n');
  const operation = Object.entries(operations).find(([marker]) => existsSync(join(gitDir, marker)))?.[1] ?? null;
  return { root, gitDir, commonDir, subdirectory: prefix.join('\n').replace(/\/?\n$/, ''), operation };
}
