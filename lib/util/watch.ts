import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { watch } from 'chokidar';
import { listFolder, stampOf } from './files.ts';

export interface Watch {
  /** Resolves once changes are seen. Look at the files after that, so that none is missed. */
  ready: Promise<void>;
  close(): void;
}

type OnChange = (name: string) => void;

const pollMs = 200;

function stampsIn(folder: string): Map<string, string> {
  const look = (name: string) => lstatSync(join(folder, name), { throwIfNoEntry: false });
  return new Map(listFolder(folder).map((name) => [name, stampOf(look(name))]));
}

function poll(folder: string, onChange: OnChange): NodeJS.Timeout {
  let stamps = stampsIn(folder);
  return setInterval(() => {
    const before = stamps;
    stamps = stampsIn(folder);
    for (const name of new Set([...before.keys(), ...stamps.keys()]))
      if (before.get(name) !== stamps.get(name)) onChange(name);
  }, pollMs);
}

/** Calls back on any change directly inside these folders, which must exist. */
export function watchFolders(folders: string[], onChange: OnChange): Watch {
  const watched = new Set(folders);
  // Only the folders are watched, not each file. `raw` comes at once, where `change` is throttled.
  const ignored = (path: string): boolean => !watched.has(path) && watched.has(dirname(path));
  // Without a `cwd` it asks for the process's, and is never ready if that has been deleted.
  const options = { cwd: '/', depth: 0, ignoreInitial: true, atomic: false, usePolling: false, ignored };
  const watcher = watch(folders, options);
  watcher.on('raw', (_event, name) => onChange(name ?? ''));
  let polls: NodeJS.Timeout[] | undefined;
  const ready = new Promise<void>((resolve) => {
    // Where an editor has used up the system's watches, polling is all that is left.
    watcher.once('ready', resolve).on('error', () => {
      polls ??= folders.map((folder) => poll(folder, onChange));
      resolve();
    });
    if (folders.length === 0) resolve();
  });
  const close = (): void => {
    for (const timer of polls ?? []) clearInterval(timer);
    polls = [];
    void watcher.close();
  };
  return { ready, close };
}
