import { type BigIntStats, lstatSync } from 'node:fs';
import { unlessMissing } from '../util/files.ts';

/** A relative path with one character per byte, because a file's name need not be UTF-8. */
export type GitPath = string;

export const toGitPath = (text: string): GitPath => Buffer.from(text).toString('latin1');
export const toText = (path: GitPath): string => Buffer.from(path, 'latin1').toString();
export const onDisk = (root: string, path: GitPath): Buffer => Buffer.from(`${toGitPath(root)}/${path}`, 'latin1');
export const splitRecords = (output: string): string[] => output.split('\0').slice(0, -1);
export const joinRecords = (records: string[]): string => records.map((record) => `${record}\0`).join('');

/** The ignore pattern that matches this path alone. */
export const exactPattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`;

/** Whether a path stays among a project's own files. */
export const isSafePath = (path: GitPath): boolean => !/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path);

/** The folders above `path`, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end));
  return parents;
}

/** All the folders above these paths, each before those inside it. */
export function foldersOf(paths: GitPath[]): Set<GitPath> {
  const direct = new Set(paths.map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
  return new Set([...direct].flatMap(parentsOf));
}

/** Those of the paths that are inside no other. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent)));
}

export function isWithin(paths: Set<string>, path: string): boolean {
  return paths.has(path) || parentsOf(path).some((parent) => paths.has(parent));
}

export function statOf(root: string, path: GitPath): BigIntStats | undefined {
  return unlessMissing(() => lstatSync(onDisk(root, path), { bigint: true, throwIfNoEntry: false }));
}

/** Looks at paths as git does: nothing exists behind a symbolic link. Folders are looked at once. */
export function inspector(root: string): (path: GitPath) => BigIntStats | undefined {
  const folders = new Map<GitPath, boolean>();
  const isFolder = (path: GitPath): boolean => {
    if (!folders.has(path)) folders.set(path, statOf(root, path)?.isDirectory() ?? false);
    return folders.get(path) === true;
  };
  return (path) => (parentsOf(path).every(isFolder) ? statOf(root, path) : undefined);
}

export const isStorable = (stats: BigIntStats | undefined): boolean =>
  stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
