import { join, relative } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { isInside, remove } from '../../util/files.ts';
import { git, together, userGit } from '../git.ts';
import { editIndex, listModified, recordFiles, setEntries, withRetries, writeTree } from '../index-file.ts';
import { exactPattern, type GitPath, inspector, isStorable, splitRecords, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { storeFolder } from '../store.ts';
import { differences } from './listings.ts';

export interface Snapshot {
  /** The files byte for byte, submodules flattened. It is an object of mu's store, not of the user's repository. */
  tree: string;
  head: string | null;
  branch: string | null;
  /** Folders that are repositories of their own. */
  submodules: string[];
}

export const ignoreOptions = [
  '--exclude-standard',
  ...settings.ignoredWhenUntracked.map((name) => `--exclude=${name}`),
];

/** Tracked and untracked paths of the repository at `folder`. */
function listCheckout(ws: Workspace, folder: string): Promise<string> {
  const cwd = join(ws.repository.root, folder);
  const ownState = isInside(cwd, ws.home) ? [`--exclude=${exactPattern(relative(cwd, ws.home))}`] : [];
  const options = ['--cached', '--others', '--deduplicate', ...ignoreOptions, ...ownState];
  return git(userGit(cwd, ws.env), ['ls-files', '-z', ...options]);
}

/** mu keeps an index of its own for the user's checkout, so that only changed files are read again. */
function scanCheckout(
  ws: Workspace,
  index: string,
  onScanned?: () => void,
): Promise<Pick<Snapshot, 'tree' | 'submodules'>> {
  return editIndex(ws, { index, files: ws.repository.root }, async (place) => {
    // The last has many threads, and starting a process beside them takes several times as long.
    const [{ gone, unknown }, modified] = await together(
      together(git(place, ['ls-files', '-z']), listCheckout(ws, '')).then(([known, listed]) =>
        differences(known, listed),
      ),
      listModified(place),
    );
    onScanned?.();
    const look = inspector(ws.repository.root);
    const [added, submodules]: [GitPath[], string[]] = [[], []];
    /** Goes on through submodules and nested repositories, whose known files have seemed gone so far. */
    const takeIn = async (prefix: GitPath, names: GitPath[]): Promise<void> => {
      const nested: GitPath[] = [];
      const unseen = names.filter((name) => !gone.delete(prefix + name));
      for (const path of new Set(unseen.map((name) => prefix + name.replace(/\/$/, '')))) {
        if (isStorable(look(path))) added.push(path);
        else if (look(path)?.isDirectory()) {
          submodules.push(toText(path));
          if (look(`${path}/.git`)) nested.push(path);
        }
      }
      await together(
        ...nested.map(async (path) => takeIn(`${path}/`, splitRecords(await listCheckout(ws, toText(path))))),
      );
    };
    await takeIn('', [...unknown, ...modified.filter((path) => !gone.has(path) && look(path)?.isDirectory())]);
    await setEntries(
      place,
      [...gone].map((path) => [path, null]),
    );
    await recordFiles(place, [...modified.filter((path) => !gone.has(path)), ...added]);
    return { tree: await writeTree(ws, place), submodules: submodules.sort() };
  });
}

async function readHead({ repository, env }: Workspace): Promise<Pick<Snapshot, 'head' | 'branch'>> {
  const place = userGit(repository.root, env);
  const answer = await git(place, ['rev-parse', '--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD']);
  const [head, name = ''] = answer ? answer.split('\n') : [null, await git(place, ['symbolic-ref', 'HEAD'])];
  return { head: head ?? null, branch: toText(name).match(/^refs\/heads\/(.*)/)?.[1] ?? null };
}

/**
 * The files as the user sees them, or those of the commit `base`. The user's repository is only read.
 * `onScanned` is called once the part that keeps several cores busy is over.
 */
export async function takeSnapshot(
  ws: Workspace,
  { base, onScanned }: { base?: string; onScanned?(): void } = {},
): Promise<Snapshot> {
  if (base !== undefined) return (await import('./base.ts')).snapshotOfCommit(ws, base);
  const index = join(storeFolder(ws), 'index');
  const scan = () => scanCheckout(ws, index, onScanned);
  const scanAfresh = () => {
    // It is only a cache, and may be what is broken.
    remove(index);
    return scan();
  };
  const [head, files] = await together(readHead(ws), withRetries(scan).catch(scanAfresh));
  return { ...files, ...head };
}
