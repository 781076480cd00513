// Questions about the user's repository that are off the paths where speed matters.
import { type SimpleGit, simpleGit } from 'simple-git';
import type { Workspace } from './repository.ts';

function ask({ repository, env }: Workspace): SimpleGit {
  // simple-git refuses many variables, such as EDITOR, and these are all that the questions need.
  const needed = Object.entries(env).filter(([name]) => ['PATH', 'HOME', 'XDG_CONFIG_HOME'].includes(name));
  return simpleGit(repository.root).env(Object.fromEntries(needed));
}

export async function resolveCommit(ws: Workspace, ref: string): Promise<string | undefined> {
  if (ref.startsWith('-')) return undefined;
  return (await ask(ws).revparse(['--verify', '--quiet', `${ref}^{commit}`])) || undefined;
}

export async function isBranchName(ws: Workspace, name: string): Promise<boolean> {
  if (name.startsWith('-') || name === 'HEAD') return false;
  return (await ask(ws).raw('check-ref-format', '--normalize', `refs/heads/${name}`)) === `refs/heads/${name}\n`;
}
