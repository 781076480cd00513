import * as z from 'zod/mini';
import { unlessDamaged } from '../util/files.ts';
import { withLock } from '../util/lock.ts';
import { texts } from '../util/stored-fields.ts';
import { checkoutPaths, noteCheckout } from './checkouts.ts';
import { readStored, writeStored } from './format.ts';

export function mustReadLessons(project: string): string[] {
  return readStored(checkoutPaths(project).lessons, z.object({ lessons: texts }))?.lessons ?? [];
}

/** Work goes on without lessons that are damaged; `mu lessons` names their file. */
export const readLessons = (project: string): string[] => unlessDamaged(() => mustReadLessons(project)) ?? [];

export function changeLessons(project: string, change: (lessons: string[]) => string[]): Promise<string[]> {
  noteCheckout(project);
  const paths = checkoutPaths(project);
  return withLock(paths.lock, async () => {
    const lessons = change(mustReadLessons(project));
    writeStored(paths.lessons, { lessons });
    return lessons;
  });
}
