import { existsSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, readText, unlessMissing } from '../../util/files.ts';

const maxInstructionBytes = 256 * 1024;

/** From the repository's root down to `cwd`; outside a repository, only `cwd`. */
export function projectFolders(cwd: string): string[] {
  const folders = [cwd];
  for (let folder = cwd; !existsSync(join(folder, '.git')); folders.unshift(folder)) {
    if (folder === dirname(folder)) return [cwd];
    folder = dirname(folder);
  }
  return folders;
}

/** For a backend that drops a repository's instruction files together with its settings. Follows `@path` imports. */
export function readInstructions(cwd: string, groups: string[][]): string {
  const folders = projectFolders(realpathSync(cwd));
  const sections = new Map<string, string>();
  const include = (file: string): void => {
    const path = existsSync(file) && realpathSync(file);
    // A link or an import must not send a file from outside the repository to the model.
    if (!path || sections.has(path) || !isInside(folders[0] ?? cwd, path) || !statSync(path).isFile()) return;
    const text = readFileSync(path).subarray(0, maxInstructionBytes).toString();
    sections.set(path, `Instructions of this project, from ${path}:\n\n${text}`);
    for (const [imported] of text.matchAll(/(?<=(?:^|\s)@)[\w./-]*\w/g)) include(resolve(dirname(path), imported));
  };
  for (const folder of folders) {
    const present = groups.find((group) => group.some((name) => existsSync(join(folder, name))));
    for (const name of present ?? []) include(join(folder, name));
  }
  return [...sections.values()].join('\n\n');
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
