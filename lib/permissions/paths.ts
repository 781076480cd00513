import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { listFolder, unlessMissing } from '../util/files.ts';
import { matchesWildcard } from './wildcard.ts';

const maxMatches = 5000;

/** Where a write to `path` would land, also through a dangling link or folders that do not exist yet. */
export function destinationOf(path: string, linksLeft = 40): string {
  const real = unlessMissing(() => realpathSync.native(path));
  if (real) return real;
  const folder = destinationOf(dirname(path), linksLeft);
  const place = join(folder, basename(path));
  if (!unlessMissing(() => lstatSync(place))?.isSymbolicLink()) return place;
  if (linksLeft === 0) throw new Error('too many symbolic links');
  const target = readlinkSync(place);
  return destinationOf(isAbsolute(target) ? target : `${folder}/${target}`, linksLeft - 1);
}

function namesMatching(folder: string, glob: string): string[] {
  const pattern = glob.replace(/\?|\[.*\]/g, '*');
  // Older shells let `.*` match the parent.
  const names = glob.startsWith('.')
    ? ['..', ...listFolder(folder)]
    : listFolder(folder).filter((name) => name[0] !== '.');
  return names.filter((name) => matchesWildcard(pattern, name));
}

/** The absolute path itself, and at least everything that it matches as a glob. */
export function withMatches(path: string): string[] {
  let paths = [''];
  for (const step of path.split('/').slice(1)) {
    const namesIn = (folder: string): string[] => (/[*?[]/.test(step) ? namesMatching(`${folder}/`, step) : []);
    paths = paths.flatMap((folder) => [step, ...namesIn(folder)].map((name) => `${folder}/${name}`));
    if (paths.length > maxMatches) throw new Error('a pattern matches too many files');
  }
  return paths;
}
