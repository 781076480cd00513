// The files that a preset names: the user's, by paths with variables, and the project's, by paths that start with `./`.
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { parseEnv } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import stripJsonComments from 'strip-json-comments';
import type { Environment } from '../../util/environment.ts';
import { listFolder, stampOf } from '../../util/files.ts';
import type { Launch } from '../session.ts';
import { isFile, projectFolders } from './project-files.ts';
import type { Values } from './template.ts';

/** The depth to which a folder is watched, which also ends a loop of links. */
const maxDepth = 5;
const unwatched = ['.git', 'node_modules'];

/** Expands a shell's variables, with or without a default, which may hold one more. */
export function userPath(path: string, env: Environment): string {
  return path
    .replace(/\$(\w+)/g, (_, name: string) => env[name] ?? (name === 'HOME' ? homedir() : ''))
    .replace(/\$\{(\w+):-([^}]*)\}/g, (_, name: string, fallback: string) => env[name] || fallback);
}

/** `./` stands for each folder from the repository's root down. */
export function expandPath(path: string, { env, cwd }: Pick<Launch, 'env' | 'cwd'>): string[] {
  return path.startsWith('./') ? projectFolders(cwd).map((folder) => join(folder, path)) : [userPath(path, env)];
}

/** The file at `path`, or the files in the folder there. */
export function readFilesAt(path: string): { path: string; text: string }[] {
  return [path, ...listFolder(path).map((name) => join(path, name))]
    .filter(isFile)
    .map((file) => ({ path: file, text: readFileSync(file, 'utf8') }));
}

/** Agents' settings are JSON that may have comments, or be empty. */
export const parseSettings = (text = ''): unknown =>
  JSON.parse(stripJsonComments(text, { trailingCommas: true }).trim() || '{}');

/** Reads JSON, TOML or a `.env`, unless `text` is given. The backend says best what is wrong with one that is unreadable. */
export function readSettings(path: string, text?: string): Values {
  try {
    const content = text ?? (isFile(path) ? readFileSync(path, 'utf8') : '');
    if (basename(path) === '.env') return { env: parseEnv(content) };
    return Object(path.endsWith('.toml') ? parseToml(content) : parseSettings(content));
  } catch {
    return {};
  }
}

function stampsAt(path: string, depth: number): string[] {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isDirectory()) return stat ? [`${path} ${stampOf(stat)}`] : [];
    const names = depth < maxDepth ? listFolder(path).filter((name) => !unwatched.includes(name)) : [];
    return names.flatMap((name) => stampsAt(join(path, name), depth + 1));
  } catch {
    return [`${path} unreadable`];
  }
}

/** Gives a function that tells whether these files and folders are still as they are now. */
export function rememberFiles(paths: string[], launch: Launch): () => boolean {
  const look = (): string =>
    paths.flatMap((path) => expandPath(path, launch).flatMap((found) => stampsAt(found, 0))).join();
  const before = look();
  return () => look() === before;
}
