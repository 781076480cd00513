// A store holds files byte for byte as they were on disk, and borrows nothing from the user's repository.
// So no filter, line-ending rule or `git prune` of theirs can change or break a snapshot.

import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { remove, replaceFile } from '../util/files.ts';
import { type GitPlace, privateGit } from './git.ts';
import type { Workspace } from './repository.ts';
import type { Repository } from './shapes.ts';

const storeConfig = `[core]
repositoryFormatVersion = 0
compression = 0
attributesFile = /dev/null
excludesFile = /dev/null
fsync = none
[checkout]
workers = 4
[gc]
packRefs = false
`;

export function repositoryFolder({ home, repository }: { home: string; repository: Repository }): string {
  const root = repository.firstRoot ?? repository.root;
  const hash = createHash('sha256').update(root).digest('hex').slice(0, 10);
  return join(home, 'repos', `${basename(root).replace(/\W+/g, '-').slice(0, 24)}-${hash}`);
}

/** What `git init` does, without the process. HEAD comes last, since it marks the folder as ready. */
export function createGitDir(
  gitDir: string,
  files: Record<string, string | Buffer>,
  head = 'ref: refs/heads/main',
): void {
  for (const folder of ['objects/info', 'objects/pack', 'refs', 'info']) {
    mkdirSync(join(gitDir, folder), { recursive: true, mode: 0o700 });
  }
  for (const [name, content] of Object.entries({ ...files, HEAD: `${head}\n` }))
    replaceFile(join(gitDir, name), content);
}

export function createStore(gitDir: string, borrowFrom: string[] = []): void {
  createGitDir(gitDir, {
    config: storeConfig,
    'info/attributes': '* -text -eol -filter -ident -working-tree-encoding !diff !merge\n',
    'objects/info/alternates': borrowFrom.map((folder) => `${folder}\n`).join(''),
  });
}

export const storeFolder = (ws: Workspace): string => join(repositoryFolder(ws), 'store');

export function openStore(ws: Workspace, files?: string): GitPlace {
  const store = storeFolder(ws);
  // Without its attributes it would go on working, and convert line endings.
  const has = (name: string): unknown => statSync(join(store, name), { throwIfNoEntry: false })?.size;
  if (!['HEAD', 'config', 'info/attributes'].every(has) || !existsSync(join(store, 'objects/pack'))) createStore(store);
  return privateGit(store, files ?? store, ws.env);
}

/** Keeps a tree from the sweep, which goes by the time of this file. */
export function pinTree(ws: Workspace, tree: string): string {
  const folder = join(storeFolder(ws), 'refs/trees');
  mkdirSync(folder, { recursive: true });
  replaceFile(join(folder, tree), `${tree}\n`);
  return tree;
}

export const isPinned = (ws: Workspace, tree: string): boolean => existsSync(join(storeFolder(ws), 'refs/trees', tree));

/** A folder for one job. The sweep removes those of killed processes. */
export async function withScratch<T>(ws: Workspace, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(repositoryFolder(ws), 'scratch', randomUUID());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    return await work(folder);
  } finally {
    remove(folder);
  }
}
