// A checkout is known by its folder's inode and birth time, which a move keeps and a clone or a copy does not.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import * as z from 'zod/mini';
import { isInside, listFolder, readRecord, unlessDamaged, writeJson } from '../util/files.ts';
import { text } from '../util/stored-fields.ts';
import type { Repository } from '../workspace/shapes.ts';
import { homePaths, makeFolders, projectPaths } from './paths.ts';
import type { RunRecord } from './run.ts';

/** Where a checkout was last seen, and the path under which its runs and lessons are stored. */
const noteSchema = z.object({ root: text, key: text });
type Note = z.infer<typeof noteSchema>;

const noteFile = (identity: string): string => join(homePaths().checkouts, `${identity}.json`);
const readNote = (identity: string): Note | undefined =>
  unlessDamaged(() => readRecord(noteFile(identity), noteSchema));

function writeNote(identity: string, note: Note): void {
  makeFolders(homePaths().checkouts);
  writeJson(noteFile(identity), note);
}

/** The checkouts whose runs are stored under this path. */
function identitiesUnder(key: string): string[] {
  if (!existsSync(projectPaths(key).folder)) return [];
  const identities = listFolder(homePaths().checkouts).flatMap((name) => /^(\d+-\d+)\.json$/.exec(name)?.[1] ?? []);
  return identities.filter((identity) => readNote(identity)?.key === key);
}

function identityOf(folder: string): string | undefined {
  try {
    const { ino, birthtimeNs } = statSync(folder, { bigint: true });
    return `${ino}-${birthtimeNs}`;
  } catch {
    return undefined; // Gone, or a neighbour that is not ours to look at.
  }
}

/** Looks where it was last seen, and beside that, which is where a rename leaves it. */
function search(identity: string, unnoted: string): string | undefined {
  const note = readNote(identity) ?? { root: unnoted, key: unnoted };
  if (identityOf(note.root) === identity) return note.root;
  const parent = dirname(note.root);
  const name = listFolder(parent).find((one) => identityOf(join(parent, one)) === identity);
  // A link to it is not its place.
  const root = name && realpathSync(join(parent, name));
  if (root) writeNote(identity, { ...note, root });
  return root;
}

/** A checkout that takes the path of one that is nowhere to be found, as after a restore, takes its runs too. */
function keyOf(root: string): string {
  const identity = identityOf(root);
  const note = identity && readNote(identity);
  if (!identity) return root;
  if (!note) return identitiesUnder(root).some((other) => search(other, root)) ? `${root}-${identity}` : root;
  if (note.root === root) return note.key;
  // A snapshot of a file system has the identity of its original.
  if (identityOf(note.root) === identity) return root;
  writeNote(identity, { ...note, root });
  return note.key;
}

/** The runs, lessons and history of the checkout that is now at `root`. */
export const checkoutPaths = (root: string): ReturnType<typeof projectPaths> => projectPaths(keyOf(root));

/** Where a checkout has moved, this is how mu learns of it. */
export const noticeCheckout = (root: string): void => void keyOf(root);

/** Remembers the checkout at `root`, and gives what it is known by. */
export function noteCheckout(root: string): string | undefined {
  const identity = identityOf(root);
  if (identity && !readNote(identity)) writeNote(identity, { root, key: keyOf(root) });
  return identity;
}

export const movedPath = (path: string, from: string, to: string): string =>
  isInside(from, path) ? join(to, relative(from, path)) : path;

export function movedRepository(repository: Repository, to: string): Repository {
  const { root, gitDir, commonDir, firstRoot = root } = repository;
  return {
    ...repository,
    firstRoot,
    root: to,
    gitDir: movedPath(gitDir, root, to),
    commonDir: movedPath(commonDir, root, to),
  };
}

/** A run from before checkouts had identities goes by the first that was noted at its path. */
const checkoutOf = ({ checkout, project }: RunRecord): string | undefined =>
  checkout ?? (existsSync(project) ? undefined : identitiesUnder(project)[0]);

/** The run with the paths that its checkout had when that was last seen. With `searching`, mu also looks for it. */
export function relocated(run: RunRecord, { searching = false } = {}): RunRecord {
  const identity = checkoutOf(run);
  if (!identity || identityOf(run.project) === identity) return run;
  const root = searching ? search(identity, run.project) : readNote(identity)?.root;
  if (!root || root === run.project) return run;
  const repository = run.repository && movedRepository(run.repository, root);
  return { ...run, checkout: identity, project: root, repository };
}

export function isAtItsCheckout({ project, checkout }: RunRecord): boolean {
  const found = identityOf(project);
  return found !== undefined && found === (checkout ?? found);
}

/**
 * A run's repository where it is now, for a caller in the checkout `here`; null if it cannot be found. Another
 * checkout at its path counts only for a caller that stands in it.
 */
export function repositoryNow(stored: RunRecord, here: string): Repository | null {
  noticeCheckout(here);
  const run = relocated(stored, { searching: true });
  return isAtItsCheckout(run) || run.project === here ? run.repository : null;
}
