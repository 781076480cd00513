import { existsSync, lstatSync, readFileSync, realpathSync, watch } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../../util/files.ts';
import type { HomeOverlay } from '../preset.ts';
import type { Launch } from '../session.ts';
import { userPath } from './facts.ts';

/** An agent that saves a refreshed login by renaming replaces the link in its stand-in home, so it is copied back. */
export function keepLogin(
  { from, to, renamedLogin }: HomeOverlay,
  { env, scratch }: Launch,
  exited: Promise<void>,
): void {
  if (!renamedLogin) return;
  const [standIn, original] = [join(scratch, to, renamedLogin), join(userPath(from, env), renamedLogin)];
  if (!existsSync(original)) return;
  const watcher = watch(join(scratch, to), (_event, name) => {
    try {
      if (name !== renamedLogin || !lstatSync(standIn).isFile()) return;
      replaceFile(realpathSync(original), readFileSync(standIn), 0o600);
    } catch {
      // The user has logged out meanwhile, or keeps the file read-only.
    }
  });
  watcher.on('error', () => {});
  void exited.then(() => watcher.close());
}
