import { readdirSync, readFileSync, renameSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { hasCode } from './errors.ts';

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

export function readJson<T>(path: string): T | undefined {
  const text = readText(path);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

/** Differs after any write to the file, and when another takes its name. */
export function stampOf({ ino, size, ctimeMs }: Partial<Stats> = {}): string {
  return `${ino} ${size} ${ctimeMs}`;
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** Write, then rename: a reader sees the old content or the new, whenever the writer is killed. */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  const draft = join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
  writeFileSync(draft, content, { mode });
  renameSync(draft, path);
}

export function writeJson(path: string, value: unknown): void {
  replaceFile(path, `${JSON.stringify(value)}\n`);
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
