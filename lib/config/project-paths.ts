import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { readText, unlessMissing } from '../util/files.ts';

/** A path from the configuration: `~` is the user's home, and a relative one starts at `base`. */
export function expandPath(base: string, path: string): string {
  return resolve(base, path.replace(/^~(?=\/|$)/, homedir));
}

export function realPath(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}

/** The repository that `root` is a linked worktree of. Reads git's files, since starting git costs too much here. */
export function mainCheckoutOf(root: string): string | undefined {
  const link = join(root, '.git');
  if (!unlessMissing(() => statSync(link))?.isFile()) return undefined;
  const follow = (file: string): string =>
    realPath(resolve(dirname(file), (readText(file) ?? '').replace(/^gitdir:/, '').trim()));
  const gitDir = follow(link);
  // Any folder can claim to be a worktree of a trusted repository, so the repository must point back.
  if (follow(join(gitDir, 'gitdir')) !== link) return undefined;
  const common = follow(join(gitDir, 'commondir'));
  return basename(common) === '.git' ? dirname(common) : common;
}
