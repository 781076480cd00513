// What the user has typed into a repository's chats.
import { appendLines, readLines } from '../util/json-lines.ts';
import { projectPaths } from './paths.ts';

const recentBytes = 1 << 18;

/** Oldest first, with each input at the place of its last use. */
export function readHistory(project: string): string[] {
  const inputs = readLines<{ text: string }>(projectPaths(project).history, recentBytes).map(({ text }) => text);
  return [...new Set(inputs.reverse())].reverse();
}

/** A huge paste would push all else out of what is read. */
export function addToHistory(project: string, text: string): void {
  if (text.length < recentBytes / 16) appendLines(projectPaths(project).history, [{ text }]);
}
