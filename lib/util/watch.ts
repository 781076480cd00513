import { basename, dirname } from 'node:path';
import { watch } from 'chokidar';

export interface Watch {
  /** Resolves once changes are seen. Read the files after that, so that no change is missed. */
  ready: Promise<void>;
  close(): void;
}

// Without a `cwd`, chokidar asks for the process's, and is never ready if that has been deleted.
const options = { cwd: '/', depth: 0, ignoreInitial: true, atomic: false };

/** Calls back with the name of each file that changes directly inside these folders, which must exist. */
export function watchFolders(folders: string[], onChange: (name: string) => void): Watch {
  // Only the folders are watched, not each file. `raw` comes at once, where `change` is throttled.
  const ignored = (path: string): boolean => !folders.includes(path) && folders.includes(dirname(path));
  let watcher = watch(folders, { ...options, backend: 'native', ignored });
  watcher.on('raw', (_event, name) => onChange(name ?? ''));
  const ready = new Promise<void>((resolve) => {
    // Where an editor has used up the system's watches, polling is all that is left.
    watcher.once('ready', resolve).once('error', () => {
      void watcher.close();
      watcher = watch(folders, { ...options, backend: 'polling', pollingInterval: 200 });
      watcher.on('all', (_event, path) => onChange(basename(path)));
      watcher.once('ready', resolve).on('error', () => resolve());
    });
  });
  return { ready, close: () => void watcher.close() };
}
