import { lstatSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import settings from '../../config/workspace.json' with { type: 'json' };
import { listFolder, unlessMissing } from '../util/files.ts';
import { ANY_DEPTH, type FileChange } from './effects.ts';
import { destinationOf } from './paths.ts';

const isRemakeable = picomatch([...settings.dependencies, ...settings.generated], { dot: true });

/** The files that `isChosen` picks at or below `path` and, with `wholeFolders`, all in the folders that it picks. */
function* walk(path: string, isChosen: (name: string) => boolean, wholeFolders: boolean): Generator<string> {
  const stats = isRemakeable(basename(path)) ? undefined : unlessMissing(() => lstatSync(path));
  if (stats?.isDirectory()) {
    const choose = wholeFolders && isChosen(basename(path)) ? () => true : isChosen;
    for (const name of listFolder(path)) yield* walk(join(path, name), choose, wholeFolders);
  } else if (stats && isChosen(basename(path))) yield path;
}

/** The existing files below `root` whose content a change loses, but for dependencies and generated files. */
export function* discardedFiles({ kind, paths, discards }: FileChange, root: string): Generator<string> {
  for (const written of discards ? paths : []) {
    const [named = '', pattern] = written.split(`/${ANY_DEPTH}/`);
    // Removing a link leaves its target alone, unless a slash follows its name.
    const isLinkItself = kind === 'remove' && !pattern && !named.endsWith('/');
    const path = isLinkItself ? join(destinationOf(dirname(named)), basename(named)) : destinationOf(named);
    const names = relative(root, path).split('/');
    if (names[0] === '..' || names.some((name) => isRemakeable(name))) continue;
    if (!pattern && discards === 'files' && unlessMissing(() => lstatSync(path))?.isDirectory()) continue;
    const isChosen = picomatch(pattern ?? '*', { dot: true, nocase: true });
    // The root's own name says nothing: a project may be called `build`.
    const starts = path === root ? listFolder(root).map((name) => join(root, name)) : [path];
    for (const start of starts) yield* walk(start, (name) => !pattern || isChosen(name), discards === 'folders');
  }
}
