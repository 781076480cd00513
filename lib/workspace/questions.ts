import type { Workspace } from './repository.ts';

async function ask({ repository, env }: Workspace, ...question: string[]): Promise<string> {
  const { simpleGit } = await import('simple-git');
  // simple-git refuses many variables, such as EDITOR, and these are all that the questions need.
  const needed = Object.entries(env).filter(([name]) => ['PATH', 'HOME', 'XDG_CONFIG_HOME'].includes(name));
  return simpleGit(repository.root).env(Object.fromEntries(needed)).raw(question);
}

export async function resolveCommit(ws: Workspace, ref: string): Promise<string | undefined> {
  if (ref.startsWith('-')) return undefined;
  return (await ask(ws, 'rev-parse', '--verify', '--quiet', `${ref}^{commit}`)).trim() || undefined;
}

export async function isBranchName(ws: Workspace, name: string): Promise<boolean> {
  if (name.startsWith('-') || name === 'HEAD') return false;
  return (await ask(ws, 'check-ref-format', '--normalize', `refs/heads/${name}`)) === `refs/heads/${name}\n`;
}
