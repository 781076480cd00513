// What a backend would know when run by hand, and misses in an untrusted project or in a copy. mu tells it instead.
import { readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { isInside } from '../../util/files.ts';
import type { InstructionSource } from '../preset-schema.ts';
import type { Launch } from '../session.ts';
import { findFiles, isFile, projectFolders } from './project-files.ts';

type Place = Pick<Launch, 'env' | 'cwd' | 'seenCwd' | 'usersCwd' | 'trusted'>;

const maxFileBytes = 256 * 1024;
const maxDescriptionCharacters = 1500;
const importedPath = /(?<=^|\s)@([\w./-]*\w)/g;

const read = (path: string): string => readFileSync(path).subarray(0, maxFileBytes).toString();
const parentsOf = (path: string): string[] => (path === '/' ? [] : [...parentsOf(dirname(path)), dirname(path)]);
const isWithin = (boundary: string, path: string): boolean => isInside(realpathSync(boundary), realpathSync(path));

/** A group may be a placeholder for a list in the settings, which can hold anything. */
function firstGroupIn(folder: string, groups: unknown[]): string[] {
  const found = groups.map((group) => [group ?? []].flat().flatMap((pattern) => findFiles(folder, String(pattern))));
  return found.find((files) => files.length > 0) ?? [];
}

function describeSkill(path: string): string[] {
  const text = read(path);
  const description = /^description:(.*(?:\r?\n[ \t].*)*)/m.exec(text)?.[1] ?? text.trim().split('\n')[0] ?? '';
  const summary = description.replace(/\s+/g, ' ').trim().slice(0, maxDescriptionCharacters);
  return /^disable-model-invocation:\s*true/m.test(text) ? [] : [`${path}: ${summary}`];
}

const listOf = (heading: string, items: string[]): string[] =>
  items.length > 0 ? [[heading, ...items].join('\n- ')] : [];

export function readInstructions(sources: InstructionSource[], place: Place): string {
  const { env, cwd, seenCwd = cwd, usersCwd = cwd, trusted } = place;
  const folders = projectFolders(cwd);
  const [top = cwd] = folders;
  const seenTop = join(seenCwd, relative(cwd, top));
  const included = new Set<string>();
  /** A link or an import must not send the model a file from outside `boundary`. */
  function withImports(path: string, boundary: string): string[] {
    if (included.has(realpathSync(path))) return [];
    included.add(realpathSync(path));
    const imported: string[] = [];
    // The `@` goes, so that the backend does not try the import again.
    const text = read(path).replace(importedPath, (whole, name: string) => {
      const file = resolve(dirname(path), name);
      if (!isFile(file) || !isWithin(boundary, file)) return whole;
      imported.push(...withImports(file, boundary));
      return name;
    });
    return [`Instructions from ${path}:\n\n${text}`, ...imported];
  }
  const own = (paths: string[]): string[] => paths.filter((path) => isWithin(top, path));
  // In a trusted project the backend reads the folders above its own.
  const above = parentsOf(projectFolders(usersCwd)[0] ?? cwd).filter((one) => !(trusted && isInside(one, seenTop)));
  // The home's hidden folders hold the user's global files, which it always reads.
  const isGlobal = (path: string): boolean => path.startsWith(`${env.HOME ?? homedir()}/.`);
  const sections = sources.flatMap(({ user = [], parents = [], project = [], nested = [], skills = [] }) => [
    ...user.filter(isFile).flatMap((path) => withImports(path, '/')),
    ...above.flatMap((folder) =>
      firstGroupIn(folder, parents).flatMap((path) => (isGlobal(path) ? [] : withImports(path, folder))),
    ),
    ...own(folders.flatMap((folder) => firstGroupIn(folder, project))).flatMap((path) => withImports(path, top)),
    ...listOf(
      'Before you work in one of these folders, read its instructions:',
      own(nested.flatMap((pattern) => findFiles(cwd, pattern))),
    ),
    ...listOf(
      "This project's skills. When one fits your task, read its file and follow it:",
      own(folders.flatMap((folder) => skills.flatMap((pattern) => findFiles(folder, pattern)))).flatMap(describeSkill),
    ),
  ]);
  return sections.join('\n\n').replaceAll(top, () => seenTop);
}
