// A copied dependency folder still names the user's checkout, and would run their code in place of the agent's.
import { lstatSync, readFileSync, readlinkSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import type { Environment } from '../../os/environment.ts';
import { isInside } from '../../os/files.ts';
import { run } from '../git.ts';
import { splitRecords, toGitPath, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Worktree } from './slots.ts';

function relocateLink(link: string, root: string, files: string): void {
  const target = readlinkSync(link);
  if (!isAbsolute(target) && isInside(files, resolve(dirname(link), target))) return;
  const original = resolve(root, relative(files, dirname(link)), target);
  const moved = isInside(root, original) ? join(files, relative(root, original)) : original;
  if (moved === target) return;
  unlinkSync(link);
  symlinkSync(moved, link);
}

function relocateText(file: string, root: string, files: string): void {
  const text = readFileSync(file, 'latin1');
  if (text.includes('\0')) return;
  const mention = new RegExp(`(?<![\\w.-])${toGitPath(root).replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g');
  let moved = text.replace(mention, () => toGitPath(files));
  if (moved === text) return;
  // A `#!` line cannot hold a space or a long path; what replaces it is both shell and Python.
  if (/\s/.test(files) || files.length > 100) {
    moved = moved.replace(/^#!(\/.*\/bin\/python[\d.]*)\n/, `#!/bin/sh\n'''exec' "$1" "$$0" "$$@"\n' '''\n`);
    if (file.endsWith('/activate')) moved = moved.replace(/(?<=VIRTUAL_ENV=)\/.*/g, '"$&"');
  }
  const { mode } = lstatSync(file);
  unlinkSync(file);
  writeFileSync(file, moved, { encoding: 'latin1', mode });
}

/** Points the links, scripts and editable installs under `copies` at the worktree in `files`. */
export async function relocate({ repository, env }: Workspace, files: string, copies: string[]): Promise<void> {
  const named = settings.filesWithAbsolutePaths.flatMap((pattern) => ['-o', '-path', pattern]).slice(1);
  const wanted = ['(', '-type', 'l', '-o', '-type', 'f', '-size', '-2000', '(', ...named, ')', ')', '-print0'];
  const starts = copies.map((copy) => `./${relative(files, copy)}`);
  for (const found of splitRecords(await run({ cwd: files, env }, 'find', [...starts, ...wanted]))) {
    const path = join(files, toText(found));
    (lstatSync(path).isSymbolicLink() ? relocateLink : relocateText)(path, repository.root, files);
  }
}

/** The caller's environment for an agent in `worktree`: an activated virtualenv becomes the worktree's copy. */
export function relocateEnvironment(
  { repository: { root }, env }: Workspace,
  worktree: Pick<Worktree, 'path'>,
): Environment {
  const moved = { ...env };
  for (const name of ['PATH', 'VIRTUAL_ENV', 'PYTHONPATH', 'NODE_PATH']) {
    const folders = env[name]?.split(delimiter).flatMap((folder) => {
      if (!isAbsolute(folder) || !isInside(root, folder)) return [folder];
      // Programs in an ignored folder that is not copied must still be found.
      return [join(worktree.path, relative(root, folder)), ...(name === 'PATH' ? [folder] : [])];
    });
    if (folders) moved[name] = folders.join(delimiter);
  }
  return moved;
}
