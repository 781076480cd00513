// The caller's end of a push. The user's repository is only read.

import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { connectToSupervisor } from '../store/daemons.ts';
import { home, homePaths, makeFolders } from '../store/paths.ts';
import { mirrorName, originsFolder } from '../store/remote-paths.ts';
import { dayMs } from '../util/duration.ts';
import { currentEnvironment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { listFolder, readText, replaceFile } from '../util/files.ts';
import { git, privateGit, withVariables } from '../workspace/git.ts';
import { findRepository, type Workspace } from '../workspace/repository.ts';
import type { Position } from '../workspace/result/holds.ts';
import { readHead, type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import { createGitDir, openStore, storeFolder, withScratch } from '../workspace/store.ts';
import { tunnelGit } from './git-tunnel.ts';
import { type HostCalls, type Link, untilClosed } from './protocol.ts';

export interface Parcel {
  ws: Workspace;
  snapshot: Snapshot;
  /** The name of its ref. A commit's files have their own, or the working files would be sent again after them. */
  slot: 'files' | 'files-of-base';
  /** Where the checkout stood. With `--base`, the host cannot know. */
  position: Position;
  /** One more commit that the command needs. */
  compared?: string;
}

export async function workspaceAt(cwd: string): Promise<Workspace> {
  const env = currentEnvironment();
  const repository = await findRepository(cwd, env);
  if (repository) return { repository, home: home(), env };
  throw new MuError('usage', `Files go to and from a host by git, and ${cwd} is in no repository; run this in one.`);
}

export async function packParcel(cwd: string, refs: { base?: string; compared?: string }): Promise<Parcel> {
  const ws = await workspaceAt(cwd);
  const snapshot = await takeSnapshot(ws, refs);
  if (snapshot.head && snapshot.head.length !== snapshot.tree.length)
    throw new MuError('usage', 'A SHA-256 repository cannot be sent; log in to the host and run mu in a clone there.');
  const position = { ...(refs.base === undefined ? snapshot : await readHead(ws)), operation: ws.repository.operation };
  const parcel: Parcel = { ws, snapshot, position, slot: refs.base === undefined ? 'files' : 'files-of-base' };
  if (refs.compared === undefined) return parcel;
  const compared = await (await import('../workspace/questions.ts')).resolveCommit(ws, refs.compared);
  if (compared) return { ...parcel, compared };
  throw new MuError(
    'usage',
    `${refs.compared} is not a commit in this repository; give --base a branch, tag or commit.`,
  );
}

/** A supervisor sweeps when it is idle, but on a machine that sends all its work away none would ever start. */
async function sweepDaily(ws: Workspace): Promise<void> {
  const last = statSync(homePaths().swept, { throwIfNoEntry: false }) ?? statSync(join(storeFolder(ws), 'HEAD'));
  if (last.mtimeMs < Date.now() - dayMs) (await connectToSupervisor()).destroy();
}

/** Git sends only what the host's refs do not reach, so these name the history and the last files that it got. */
export async function pushParcel(
  link: Link<HostCalls>,
  host: string,
  { ws, snapshot, slot, compared }: Parcel,
): Promise<void> {
  const { commonDir, root } = ws.repository;
  const { head, tree } = snapshot;
  const objects = join(commonDir, 'objects');
  // The tree is first, also by name: git's receiver dies on a tree that follows a shallow commit.
  const sources = { [slot]: tree, head, other: compared };
  const refspecs = Object.entries(sources).flatMap(([name, source]) => (source ? `+${source}:refs/mu/${name}` : []));
  // A partial clone lacks the files of older commits.
  const isPartial = listFolder(join(objects, 'pack')).some((name) => name.endsWith('.promisor'));
  const shallow = isPartial && head ? `${head}\n` : readText(join(commonDir, 'shallow'));
  makeFolders(originsFolder(host));
  replaceFile(join(originsFolder(host), mirrorName(root)), root);
  await withScratch(ws, async (scratch) => {
    createGitDir(scratch, { config: '[push]\nuseBitmaps = false\n', ...(shallow ? { shallow } : {}) });
    // The user's objects come first, since theirs are compressed.
    const place = withVariables(privateGit(scratch, scratch, ws.env), {
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(storeFolder(ws), 'objects')),
    });
    await Promise.all([
      tunnelGit(place, ['push', '--quiet', 'fd::3', ...refspecs], link.reader('git'), link.writer('git')),
      link.call('receive', mirrorName(root), untilClosed),
      sweepDaily(ws),
    ]);
  });
  // The next push can leave these files out only while the store still has their tree.
  await git(openStore(ws), ['update-ref', `refs/sent/${createHash('sha1').update(host).digest('hex')}-${slot}`, tree], {
    answers: [128],
  });
}
