// Decides which keys of `projects` apply to a repository.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside, readText, unlessMissing } from '../util/files.ts';

/** A path from the configuration: `~` is the user's home, and a relative one starts at `base`. */
export function expandPath(base: string, path: string): string {
  return resolve(base, path.replace(/^~(?=\/|$)/, homedir));
}

function realPath(path: string): string {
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

interface ProjectMatch {
  key: string;
  /** Whether the key matches only a folder above the repository. */
  isParent: boolean;
}

/** Keys rank by naming the repository outright, then by their folder names without wildcards, then by their glob. */
function matchKey(key: string, checkouts: string[]): (ProjectMatch & { rank: number[] }) | undefined {
  // A folder that exists is no glob, whatever brackets its name has.
  const { base, glob } = existsSync(expandPath('/', key)) ? { base: key, glob: '' } : picomatch.scan(key);
  const folder = realPath(expandPath('/', base));
  const pattern = glob.replace(/\/+$/, '');
  const paths = checkouts.filter((path) => isInside(folder, path)).map((path) => relative(folder, path));
  const fits = (wanted: string): boolean => paths.some((path) => picomatch.isMatch(path, wanted, { dot: true }));
  const isParent = pattern ? !fits(pattern) : !paths.includes('');
  if (paths.length === 0 || (pattern && isParent && !fits(`${pattern}/**`))) return undefined;
  const exactness = pattern ? -1 : checkouts.indexOf(folder);
  const plainNames = join(folder, pattern)
    .split('/')
    .filter((name) => name && !/[*?]/.test(name));
  return { key, isParent, rank: [exactness, plainNames.length, pattern.replaceAll('**', '').length] };
}

/** The keys that apply to the repository at `root`, the most specific last. */
export function matchProjects(keys: string[], root: string): ProjectMatch[] {
  const checkouts = [mainCheckoutOf(realPath(root)) ?? [], realPath(root)].flat();
  const matches = keys.flatMap((key) => matchKey(key, checkouts) ?? []);
  return matches.sort((a, b) => a.rank.map((value, index) => value - (b.rank[index] ?? 0)).find(Boolean) ?? 0);
}
