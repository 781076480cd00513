// What an agent did with its `.git`. Its configuration could make git run anything, so only its data is read.

import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { flush, listFolder } from '../../util/files.ts';
import { type GitPlace, git, privateGit, userGit } from '../git.ts';
import { listFiles } from '../index-file.ts';
import { type GitPath, inspector, isSafePath, onDisk, toGitPath, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { createGitDir, withScratch } from '../store.ts';
import { readFilling, type Slot, slotOf, type Worktree } from './slots.ts';

const idPattern = /^[0-9a-f]{40,64}/gm;

function readOwn(slot: Slot, name: GitPath): string {
  const path = `.git/${name}`;
  return inspector(slot.files)(path)?.isFile() ? readFileSync(onDisk(slot.files, path), 'latin1') : '';
}

export function indexStamp(slot: Slot): string | undefined {
  const stats = inspector(slot.files)('.git/index');
  return stats?.isFile() ? `${stats.ino} ${stats.ctimeNs}` : undefined;
}

/** Staging, committing, stashing and checking out all write the index. */
function hasUsedGit(worktree: Pick<Worktree, 'path'>): boolean {
  const slot = slotOf(worktree);
  return ![undefined, readFilling(slot)?.indexStamp].includes(indexStamp(slot));
}

function withAgentData<T>(ws: Workspace, slot: Slot, refs: string, work: (place: GitPlace) => Promise<T>): Promise<T> {
  return withScratch(ws, (gitDir) => {
    const own = join(slot.files, '.git');
    const isSha256 = /objectformat = "?sha256/i.test(readOwn(slot, 'config'));
    createGitDir(gitDir, {
      config: isSha256 ? '[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n' : '',
      'packed-refs': Buffer.from(refs, 'latin1'),
      shallow: readOwn(slot, 'shallow'),
      'objects/info/alternates': `${join(own, 'objects')}\n`,
    });
    for (const name of listFolder(own))
      if (/^(index$|sharedindex\.)/.test(name)) symlinkSync(join(own, name), join(gitDir, name));
    return work(privateGit(gitDir, slot.files, ws.env));
  });
}

/** Files that the agent tracks although `rules` ignore them, as after `git add -f` or `git mv`. */
export async function trackedButIgnored(ws: Workspace, slot: Slot, rules: string[]): Promise<GitPath[]> {
  if (!hasUsedGit({ path: slot.files })) return [];
  // The agent may have broken its `.git`, and its files count all the same.
  const paths = await withAgentData(ws, slot, '', (place) => listFiles(place, '--cached', '--ignored', ...rules)).catch(
    () => [],
  );
  return paths.filter(isSafePath);
}

/** The branches and stashes that the agent may have written, by name. */
function ownTips(slot: Slot, packed: string): Map<GitPath, string> {
  const heads = '.git/refs/heads';
  const names = inspector(slot.files)(heads)?.isDirectory()
    ? readdirSync(join(slot.files, heads), { recursive: true, encoding: 'utf8' }).map(toGitPath)
    : [];
  const stashes = [...readOwn(slot, 'logs/refs/stash').matchAll(/^\S+ (\S+)/gm)].reverse();
  const tips = [
    ...[...packed.matchAll(/^(\w+) refs\/heads\/(.*)/gm)].map(([, id = '', name = '']) => [name, id] as const),
    ...names.map((name) => [name, readOwn(slot, `refs/heads/${name}`).trim()] as const),
    ...stashes.map(([, id = ''], index) => [`stash-${index}`, id] as const),
  ];
  return new Map(tips.filter(([, id]) => id.match(idPattern)));
}

/**
 * Bundles into `file` the branches and stashes whose commits neither the user nor the agent's HEAD has, and names them.
 * `start` is the user's HEAD when it began.
 */
export async function bundleLeftCommits(
  ws: Workspace,
  worktree: Worktree,
  start: string | null,
  file: string,
): Promise<string[]> {
  const slot = slotOf(worktree);
  const [packed, head] = [readOwn(slot, 'packed-refs'), readOwn(slot, 'HEAD').trim()];
  // mu lists the user's refs there with no header. After a `git gc`, the agent's own are among them.
  const isRepacked = packed.startsWith('#');
  const tips = ownTips(slot, isRepacked ? packed : '');
  const branch = head.replace('ref: refs/heads/', '');
  const current = tips.get(branch) ?? head.match(idPattern)?.[0];
  tips.delete(branch);
  if (tips.size === 0) return [];
  const refs = [...tips].map(([name, id]) => `${id} refs/heads/${name}\n`).join('');
  const not = (ids: (string | null | undefined)[]): string => ids.map((id) => (id ? `^${id}\n` : '')).join('');
  const usersRefs = isRepacked ? await git(userGit(ws.repository.root, ws.env), ['for-each-ref']) : packed;
  const users = not([...(usersRefs.match(idPattern) ?? []), start]);
  return withAgentData(ws, slot, refs, async (place) => {
    const listing = ['rev-list', '--ignore-missing', '--stdin', '--branches'];
    const unseen = await git(place, listing, { input: users + not([current]) });
    const left = [...tips].filter(([, id]) => unseen.includes(id)).map(([name]) => name);
    const input = users + left.map((name) => `refs/heads/${name}\n`).join('');
    if (left.length === 0) return [];
    await git(place, ['bundle', 'create', '-q', file, '--ignore-missing', '--stdin'], { input });
    await flush([file, dirname(file)]);
    return left.map(toText);
  });
}
