// What the user has typed into a repository's chats.

import * as z from 'zod/mini';
import { appendLines, readLines } from '../util/json-lines.ts';
import { checkoutPaths } from './checkouts.ts';

const recentBytes = 1 << 18;

/** Oldest first, with each input at the place of its last use. */
export function readHistory(project: string): string[] {
  const inputs = readLines(checkoutPaths(project).history, z.object({ text: z.string() }), recentBytes).map(
    ({ text }) => text,
  );
  return [...new Set(inputs.reverse())].reverse();
}

/** A huge paste would push all else out of what is read. */
export function addToHistory(project: string, text: string): void {
  if (text.length < recentBytes / 16) appendLines(checkoutPaths(project).history, [{ text }]);
}
