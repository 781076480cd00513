// In a sealed sandbox, a write to the home or a temporary folder succeeds and is thrown away.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import commands from '../../config/commands.json' with { type: 'json' };
import { isInside } from '../util/files.ts';

/** Real paths. */
export interface Throwaway {
  home: string;
  temporary: string[];
}

/** The innermost throwaway folder that holds `path`. */
export function throwawayRoot(path: string, { home, temporary }: Throwaway): string | undefined {
  return [home, ...temporary].filter((root) => isInside(root, path)).sort((a, b) => b.length - a.length)[0];
}

/** `path` and the folders above it, up to but without `root`. */
const upTo = (root: string, path: string): string[] =>
  path === root || path === '/' ? [] : [path, ...upTo(root, dirname(path))];

const repositoryOf = (path: string, root: string): string | undefined =>
  upTo(root, path).find((folder) => existsSync(join(folder, '.git')));

/** Whether nobody would miss a write to `path`. What exists there is the user's, since mu looks from outside. */
export function isScratch(path: string, throwaway: Throwaway): boolean {
  const root = throwawayRoot(path, throwaway);
  if (!root) return false;
  const [top = ''] = relative(root, path).split('/');
  const isHome = root === throwaway.home;
  if (isHome && commands.scratchInHome.split(' ').includes(top)) return true;
  if (isHome && top && (top.startsWith('.') || existsSync(join(root, top)))) return false;
  return !repositoryOf(path, root);
}

/** The pattern that makes a write to `path` real. It names what exists, since `write` makes a missing path a folder. */
export function patternToWrite(path: string, throwaway?: Throwaway): string[] {
  const root = (throwaway && throwawayRoot(path, throwaway)) ?? '/';
  const folders = upTo(root, path);
  const target = repositoryOf(path, root) ?? folders.find((one) => existsSync(one)) ?? folders[1];
  return target ? [`write ${target}`] : [];
}
