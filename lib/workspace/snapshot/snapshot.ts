import { join, relative } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { isInside, remove } from '../../os/files.ts';
import { git, together, userGit } from '../git.ts';
import { editIndex, listFiles, listModified, recordFiles, setEntries, withRetries, writeTree } from '../index-file.ts';
import { exactPattern, type GitPath, inspector, isStorable, toGitPath, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { storeFolder } from '../store.ts';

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

/** Tracked and untracked paths, through submodules and nested repositories. Paths in `known` need no look. */
async function listCheckout(
  ws: Workspace,
  folder: string,
  known: Promise<Set<GitPath>>,
  submodules: string[],
): Promise<GitPath[]> {
  const cwd = join(ws.repository.root, folder);
  const ownState = isInside(cwd, ws.home) ? [`--exclude=${exactPattern(relative(cwd, ws.home))}`] : [];
  const [listed, knownPaths] = await together(
    listFiles(userGit(cwd, ws.env), '--cached', '--others', '--deduplicate', ...ignoreOptions, ...ownState),
    known,
  );
  const look = inspector(ws.repository.root);
  const prefix = folder && toGitPath(`${folder}/`);
  const files: GitPath[] = [];
  const nested: Promise<GitPath[]>[] = [];
  for (const name of listed) {
    const path = prefix + (name.endsWith('/') ? name.slice(0, -1) : name);
    if (knownPaths.has(path) || isStorable(look(path))) files.push(path);
    else if (look(path)?.isDirectory()) {
      submodules.push(toText(path));
      if (look(`${path}/.git`)) nested.push(listCheckout(ws, toText(path), known, submodules));
    }
  }
  return files.concat(...(await together(...nested)));
}

/** mu keeps an index of its own for the user's checkout, so that only changed files are read again. */
function scanCheckout(ws: Workspace, index: string): Promise<Pick<Snapshot, 'tree' | 'submodules'>> {
  return editIndex(ws, { index, files: ws.repository.root }, async (place) => {
    const submodules: string[] = [];
    const knowing = listFiles(place).then((paths) => new Set(paths));
    const [listed, known, modified] = await together(
      listCheckout(ws, '', knowing, submodules),
      knowing,
      listModified(place),
    );
    const added = listed.filter((path) => !known.delete(path));
    await setEntries(
      place,
      [...known].map((path) => [path, null]),
    );
    await recordFiles(place, [...modified.filter((path) => !known.has(path)), ...added]);
    return { tree: await writeTree(ws, place), submodules };
  });
}

async function readHead({ repository, env }: Workspace): Promise<Pick<Snapshot, 'head' | 'branch'>> {
  const place = userGit(repository.root, env);
  const answer = await git(place, ['rev-parse', '--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD']);
  const [head, name = ''] = answer ? answer.split('\n') : [null, await git(place, ['symbolic-ref', 'HEAD'])];
  return { head: head ?? null, branch: toText(name).match(/^refs\/heads\/(.*)/)?.[1] ?? null };
}

/** The files as the user sees them, or those of the commit `base`. The user's repository is only read. */
export async function takeSnapshot(ws: Workspace, { base }: { base?: string } = {}): Promise<Snapshot> {
  if (base !== undefined) return (await import('./base.ts')).snapshotOfCommit(ws, base);
  const index = join(storeFolder(ws), 'index');
  const scan = () => scanCheckout(ws, index);
  const scanAfresh = () => {
    // It is only a cache, and may be what is broken.
    remove(index);
    return scan();
  };
  const [files, head] = await together(withRetries(scan).catch(scanAfresh), readHead(ws));
  return { ...files, ...head };
}
