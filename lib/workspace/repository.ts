import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../util/environment.ts';
import { MuError, messageOf } from '../util/errors.ts';
import { readText, unlessMissing } from '../util/files.ts';
import { findProgram } from '../util/find-program.ts';
import { isOlder } from '../util/version.ts';
import { git, userGit } from './git.ts';
import { statOf, toText } from './paths.ts';
import { projectRoot } from './project-root.ts';
import type { Repository } from './shapes.ts';

export type { Repository };

export interface Workspace {
  repository: Repository;
  /** MU_HOME */
  home: string;
  /** The caller's environment, which is never stored. */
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

/** A repository of dotfiles. What it does not track is everything else that the user owns, and no part of a project. */
export const isHomeFolder = (root: string, { HOME = '/' }: Environment): boolean =>
  root === unlessMissing(() => realpathSync(HOME));

/** Whether `folder` is another checkout of this repository, made by `git worktree add`. */
export function isOtherCheckout({ root, commonDir }: Repository, folder: string): boolean {
  const cwd = join(root, folder);
  const gitDir = folder && statOf(cwd, '.git')?.isFile() && readText(join(cwd, '.git'))?.match(/^gitdir: (.*)/)?.[1];
  return !!gitDir && unlessMissing(() => realpathSync(dirname(resolve(cwd, gitDir)))) === join(commonDir, 'worktrees');
}

/** Gives null only outside a project's repository: an agent then edits in place, so doubt must be an error. */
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
    if (message.includes('must be run in a work tree')) {
      const next = 'go into one of the checkouts that `git worktree list` shows';
      throw new MuError('usage', `${cwd} belongs to a bare repository or a .git folder, not to a checkout; ${next}.`);
    }
    if (!message.includes('dubious ownership')) throw answer.reason;
    const fix = `git config --global --add safe.directory ${nearest}`;
    throw new MuError('failure', `git refuses ${nearest} because another user owns it; if you trust it, run: ${fix}`);
  }
  const [root = '', gitDir = '', commonDir = '', ...prefix] = toText(answer.value).split('\n');
  const operation = Object.entries(operations).find(([marker]) => existsSync(join(gitDir, marker)))?.[1] ?? null;
  const subdirectory = prefix.join('\n').replace(/\/?\n$/, '');
  const isPlainFolder = subdirectory && isHomeFolder(root, env) && !(await git(userGit(cwd, env), ['ls-files']));
  return isPlainFolder ? null : { root, gitDir, commonDir, subdirectory, operation };
}
