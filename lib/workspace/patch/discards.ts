import { git, userGit } from '../git.ts';
import { joinRecords, toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import type { Change } from './changes.ts';

/**
 * The files in which `changes` put the user's uncommitted work back to their `head`, as a forgotten `git stash` does.
 * An untracked file that is gone may just have been renamed, so it counts only beside those, or with `stashed`.
 */
export async function discardedWork(
  ws: Workspace,
  head: string,
  changes: Change[],
  stashed: boolean,
): Promise<string[]> {
  const blobOf = (entry: string | null): string | undefined => entry?.slice(7);
  const asked = changes.filter(({ path, before, after }) => blobOf(before) !== blobOf(after) && !path.includes('\n'));
  const input = joinRecords(asked.map(({ path }) => `${head}:${path}`));
  const answers = await git(userGit(ws.repository.root, ws.env), ['cat-file', '-z', '--batch-check=%(objectname)'], {
    input,
  });
  const committed = answers.split('\n').map((line) => (line.endsWith(' missing') ? undefined : line));
  const undone = asked.filter(({ after }, index) => blobOf(after) === committed[index]);
  return stashed || undone.some(({ after }) => after) ? undone.map(({ path }) => toText(path)) : [];
}
