import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fetchedRuns, mirrorLock, mirrorRoot, mirrorsFolder } from '../store/remote-paths.ts';
import { liveRunIds, readRun, recentRunsOf } from '../store/runs.ts';
import { listFolder, remove } from '../util/files.ts';
import { tryLock } from '../util/lock.ts';
import { git, mirrorGit } from '../workspace/git.ts';

/** `mirrors/` may also hold the user's own. */
const wasPushed = (root: string): boolean => existsSync(mirrorLock(root));

/** A mirror goes with its last run, and until then sheds earlier pushes. Fetched patches go by age. */
export async function sweepRemote(olderThanMs: number): Promise<void> {
  const cutoff = Date.now() - olderThanMs;
  for (const root of listFolder(mirrorsFolder()).map(mirrorRoot).filter(wasPushed)) {
    const unlock = await tryLock(mirrorLock(root));
    try {
      // Agents read their history from it.
      if (!unlock || liveRunIds().some((run) => readRun(run)?.project === root)) continue;
      if (recentRunsOf(root, 1).length === 0) remove(root);
      else {
        const expiry = new Date(cutoff).toISOString();
        await git(mirrorGit(root), ['gc', '--auto', '--quiet', `--prune=${expiry}`]);
        await git(mirrorGit(root), ['prune', `--expire=${expiry}`]);
      }
    } finally {
      unlock?.();
    }
  }
  for (const name of listFolder(fetchedRuns()).filter((name) => /-\d{13}-\d{7}-\w+$/.test(name))) {
    const folder = join(fetchedRuns(), name);
    if (statSync(folder).mtimeMs < cutoff) remove(folder);
  }
}
