// The user's dependency folders fit the user's manifests, so a tree with other ones needs an install.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { shellQuote } from '../../util/plain.ts';
import { changedFiles } from '../patch/patch.ts';
import { parentsOf } from '../paths.ts';
import type { Worktree } from '../pool/slots.ts';
import type { Workspace } from '../repository.ts';
import { takeSnapshot } from '../snapshot/snapshot.ts';
import { matchesName } from './status.ts';

/** For each manifest of `tree` that is not as the user has it, the command of the nearest lock file at or above it, if any. */
export async function installCommands(ws: Workspace, worktree: Worktree, tree: string): Promise<string[]> {
  const changed = await changedFiles(ws, (await takeSnapshot(ws)).tree, tree);
  const commands = settings.installs.flatMap(({ manifests, byLockFile, withoutLockFile }) => {
    const locks = Object.entries<string | undefined>(byLockFile);
    const names = [...manifests, ...Object.keys(byLockFile)];
    return changed.flatMap(({ path }) => {
      if (!matchesName(names, path)) return [];
      const nearest = [...parentsOf(path).reverse(), '.']
        .flatMap((folder) => locks.map(([name, command]) => ({ lock: join(folder, name), command })))
        .concat({ lock: path, command: withoutLockFile })
        .find(({ lock }) => existsSync(join(worktree.path, lock)));
      if (!nearest?.command) return [];
      const way = relative(join('/', ws.repository.subdirectory), join('/', dirname(nearest.lock)));
      return `${way && `cd ${shellQuote(`./${way}`)} || exit; `}${nearest.command}`;
    });
  });
  return [...new Set(commands)];
}
