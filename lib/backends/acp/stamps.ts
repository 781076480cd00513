import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, stampOf } from '../../util/files.ts';
import type { Launch } from '../session.ts';
import { expandPath } from './facts.ts';

/** Also ends a loop of links. */
const maxDepth = 5;
const skipped = ['.git', 'node_modules'];

function stampsAt(path: string, depth: number): string[] {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isDirectory()) return stat ? [`${path} ${stampOf(stat)}`] : [];
    const names = depth < maxDepth ? listFolder(path).filter((name) => !skipped.includes(name)) : [];
    return names.flatMap((name) => stampsAt(join(path, name), depth + 1));
  } catch {
    return [`${path} unreadable`];
  }
}

/** Gives a function that tells whether these files and folders are still as they are now. */
export function stamp(paths: string[], launch: Launch): () => boolean {
  const look = (): string =>
    paths.flatMap((path) => expandPath(path, launch).flatMap((found) => stampsAt(found, 0))).join();
  const before = look();
  return () => look() === before;
}
