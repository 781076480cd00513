import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { matchesWildcard } from '../../permissions/wildcard.ts';
import { readText, unlessMissing } from '../../util/files.ts';

/** Bounds the time that a `**` adds to a start. The nearest folders come first. */
const maxFolders = 2000;

/** From the repository's root down to `cwd`; outside a repository, only `cwd`. */
export function projectFolders(cwd: string): string[] {
  const folders = [cwd];
  for (let folder = cwd; !existsSync(join(folder, '.git')); folders.unshift(folder)) {
    if (folder === dirname(folder)) return [cwd];
    folder = dirname(folder);
  }
  return folders;
}

/** A repository may have links that loop, and folders that cannot be read. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean =>
  attempt(() => statSync(path, { throwIfNoEntry: false })?.isFile()) ?? false;

const entriesOf = (folder: string) =>
  (attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []).filter(
    ({ name }) => !/^(\.|node_modules$|__pycache__$)/.test(name),
  );

/** The files below `folder` that match. A wildcard skips hidden names and dependencies, and `**` follows one link at most. */
export function findFiles(folder: string, pattern: string): string[] {
  function step(paths: string[], part: string): string[] {
    if (!part.includes('*')) return paths.map((path) => join(path, part));
    if (part !== '**') {
      return paths.flatMap((path) =>
        entriesOf(path).flatMap(({ name }) => (matchesWildcard(part, name) ? join(path, name) : [])),
      );
    }
    const found = [...paths];
    for (const [index, path] of found.entries()) {
      if (index === maxFolders) break;
      const folders = entriesOf(path).filter(
        (entry) => entry.isDirectory() || (index < paths.length && entry.isSymbolicLink()),
      );
      found.push(...folders.map(({ name }) => join(path, name)));
    }
    return found.slice(0, maxFolders);
  }
  return pattern.split('/').reduce(step, [folder]).filter(isFile);
}

/** Undoes what the backend does to these files during `work`, which is before its agent can have edited them. */
export async function preserving<T>(cwd: string, names: string[], work: () => Promise<T>): Promise<T> {
  const paths = projectFolders(cwd).flatMap((folder) => names.map((name) => join(folder, name)));
  const originals = paths.map((path) => ({ path, bytes: unlessMissing(() => readFileSync(path)) }));
  try {
    return await work();
  } finally {
    for (const { path, bytes } of originals) if (bytes && readText(path) !== `${bytes}`) writeFileSync(path, bytes);
  }
}
