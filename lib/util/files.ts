import {
  closeSync,
  constants,
  copyFileSync,
  fsyncSync,
  lstatSync,
  openSync,
  // Importing node:fs/promises would cost every command two milliseconds.
  promises,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import type { ZodMiniType } from 'zod/mini';
import { hasCode, MuError } from './errors.ts';

/** Only absence gives `undefined`: a failure to look is not "nothing there". */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function readText(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

export class DamagedFile extends MuError {
  readonly path: string;

  constructor(path: string, why: string) {
    super('failure', `${path} is damaged (${why}).`);
    this.path = path;
  }

  /** Call it before the file is replaced: a person may still get something out of it. */
  keepCopy(): void {
    unlessMissing(() => copyFileSync(this.path, `${this.path}.damaged`));
  }
}

/** Gives `undefined` only if the file is missing. */
export function readJson(path: string): unknown {
  const text = readText(path);
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    throw new DamagedFile(path, text === '' ? 'it is empty' : 'it is not JSON');
  }
}

/** Fields that the schema does not name are left out. */
export function readRecord<T>(path: string, schema: ZodMiniType<T>): T | undefined {
  const value = readJson(path);
  return value === undefined ? undefined : parseRecord(path, value, schema);
}

export function parseRecord<T>(path: string, value: unknown, schema: ZodMiniType<T>): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new DamagedFile(path, `${error.issues[0]?.path.join('.') || 'its content'} is missing or wrong`);
  return data;
}

export function orIfDamaged<T>(read: () => T, otherwise: (damage: DamagedFile) => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof DamagedFile) return otherwise(error);
    throw error;
  }
}

/** For what can be made again, or done without: a damaged file counts as missing. */
export const unlessDamaged = <T>(read: () => T): T | undefined => orIfDamaged<T | undefined>(read, () => undefined);

/** Differs after any write to the file, and when another takes its name. */
export function stampOf({ ino, size, ctimeMs }: Partial<Stats> = {}): string {
  return `${ino} ${size} ${ctimeMs}`;
}

export function readLink(path: string): string | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? unlessMissing(() => readlinkSync(path))
    : undefined;
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

const draftOf = (path: string): string => join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);

/** Write, then rename: a reader sees the old content or the new, whenever the writer is killed. */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  const draft = draftOf(path);
  writeFileSync(draft, content, { mode });
  renameSync(draft, path);
}

export function writeJson(path: string, value: unknown): void {
  replaceFile(path, `${JSON.stringify(value)}\n`);
}

/** Has the disk hold these files' content and these folders' names. It opens many at once, so they share a commit. */
export async function flush(paths: Iterable<string | Buffer>): Promise<void> {
  const waiting = [...paths];
  const work = async (): Promise<void> => {
    for (let path = waiting.pop(); path; path = waiting.pop()) {
      // A link cannot be opened, and is stored with its folder.
      const file = await promises.open(path, constants.O_RDONLY | constants.O_NOFOLLOW).catch((error: unknown) => {
        if (!hasCode(error, 'ELOOP', 'ENOENT', 'ENOTDIR')) throw error;
      });
      // Some file systems cannot flush a folder.
      await file
        ?.sync()
        .catch((error: unknown) => (hasCode(error, 'EINVAL') ? undefined : Promise.reject(error)))
        .finally(() => file.close());
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
}

/** A folder with all the folders and plain files below it, for `flush`. */
export function treeOf(folder: string): string[] {
  const below = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? treeOf(path) : entry.isFile() ? path : [];
  });
  return [folder, ...below];
}

/** Like `flush`, for a few paths that are known to exist. */
export function flushNow(...paths: string[]): void {
  for (const path of paths) {
    const file = openSync(path, 'r');
    try {
      fsyncSync(file);
    } catch (error) {
      if (!hasCode(error, 'EINVAL')) throw error;
    } finally {
      closeSync(file);
    }
  }
}

/** Like `writeJson`, and a power cut too leaves the old content or the new. Flush what it refers to first. */
export function writeJsonDurably(path: string, value: unknown): void {
  const draft = draftOf(path);
  writeFileSync(draft, `${JSON.stringify(value)}\n`);
  flushNow(draft);
  renameSync(draft, path);
  flushNow(dirname(path));
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

/** Whether `path` is `folder` or below it. Symbolic links are not resolved. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** The root if it has been deleted, for callers to which the folder hardly matters. */
export const cwdOrRoot = (): string => unlessMissing(() => process.cwd()) ?? '/';
