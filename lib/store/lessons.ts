import { withLock } from '../util/lock.ts';
import { readStored, writeStored } from './format.ts';
import { projectPaths } from './paths.ts';

export function readLessons(project: string): string[] {
  return readStored<{ lessons: string[] }>(projectPaths(project).lessons)?.lessons ?? [];
}

export function changeLessons(project: string, change: (lessons: string[]) => string[]): Promise<string[]> {
  const paths = projectPaths(project);
  return withLock(paths.lock, async () => {
    const lessons = change(readLessons(project));
    writeStored(paths.lessons, { lessons });
    return lessons;
  });
}
