import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join, parse as parsePath } from 'node:path';
import { hasCode, messageOf } from '../../util/errors.ts';
import { stampOf } from '../../util/files.ts';
import { packageRoot } from '../../util/package-root.ts';
import { decodeText, FileError } from '../user-file.ts';
import { hasFrontMatter, isMarkdown, parseRole, readRoleBytes } from './parse.ts';
import type { Role } from './role.ts';

export interface RoleProblem {
  file: string;
  line: number | null;
  /** The best guess at the role that the file was meant to define. */
  name: string;
  /** The problem, without the file and line. */
  message: string;
}

export type RoleEntry = Role | RoleProblem;

export const builtInFolder: string = join(packageRoot, 'roles');

const maxDepth = 4;
const cache = new Map<string, { version: string; entries: RoleEntry[] }>();

export const isProblem = (entry: RoleEntry): entry is RoleProblem => 'message' in entry;

function toProblem(error: unknown, file: string, text = ''): RoleProblem {
  const name = /^\uFEFF?name *: *["']?([^\r\n"'#]*[^\s"'#])/im.exec(text)?.[1] ?? parsePath(file).name;
  if (error instanceof FileError) return { file, line: error.line, name, message: error.problem };
  return { file, line: null, name, message: `it cannot be read (${messageOf(error)}); repair or remove it.` };
}

function readEntries(file: string): RoleEntry[] {
  let text = '';
  try {
    const bytes = readRoleBytes(file);
    // Even a file that is not UTF-8 must hold its role's name.
    text = bytes.toString();
    // Markdown is documentation unless it has front matter, seems to have lost it, or is named after a built-in role.
    const seemsRole =
      hasFrontMatter(text) ||
      /\0|^\s*(name|description|tools):/i.test(text) ||
      existsSync(join(builtInFolder, `${parsePath(file).name}.yaml`));
    return isMarkdown(file) && !seemsRole ? [] : [parseRole(decodeText(bytes, file), file)];
  } catch (error) {
    return [toProblem(error, file, text)];
  }
}

function cachedEntries(file: string, stats: Stats): RoleEntry[] {
  const version = stampOf(stats);
  const known = cache.get(file);
  if (known?.version === version) return known.entries;
  const entries = readEntries(file);
  cache.set(file, { version, entries });
  return entries;
}

/** The roles and broken role files at or below `path`, in order of their paths. */
export function scanRoles(path: string, depth = 0): RoleEntry[] {
  const isRoleFile = /\.(ya?ml|md)$/i.test(path);
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return isRoleFile ? cachedEntries(path, stats) : [];
    const names =
      depth > maxDepth ? [] : readdirSync(path).filter((name) => !/^(\.|readme\.|node_modules$)/i.test(name));
    return names.sort().flatMap((name) => scanRoles(join(path, name), depth + 1));
  } catch (error) {
    return hasCode(error, 'ENOENT') && !isRoleFile ? [] : [toProblem(error, path)];
  }
}
