import { dirname } from 'node:path';
import { watch } from 'chokidar';

export interface Watch {
  /** Resolves once changes are seen. Look at the files after that, so that none is missed. */
  ready: Promise<void>;
  close(): void;
}

/** Calls back on any change directly inside these folders, which must exist. */
export function watchFolders(folders: string[], onChange: (folder: string, name: string) => void): Watch {
  const watched = new Set(folders);
  // Only the folders are watched, not each file. `raw` comes at once, where `change` is throttled.
  const ignored = (path: string): boolean => !watched.has(path) && watched.has(dirname(path));
  const watcher = watch(folders, { depth: 0, ignoreInitial: true, atomic: false, usePolling: false, ignored });
  watcher.on('raw', (_event, name, details) => onChange((details as { watchedPath: string }).watchedPath, name ?? ''));
  const ready = new Promise<void>((resolve, reject) => {
    watcher.once('ready', resolve).on('error', reject);
    if (folders.length === 0) resolve();
  });
  return { ready, close: () => void watcher.close() };
}
