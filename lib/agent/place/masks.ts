// Some backends run a repository's hooks whatever they are told. Confinement shows them blank files instead.
import { realpathSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesToMask } from '../../backends/acp/facts.ts';
import { presetOf } from '../../backends/preset.ts';
import type { Mask } from '../../sandbox/description.ts';
import { makeFolders, runnerPaths } from '../../store/paths.ts';
import { shellQuote } from '../../util/plain.ts';
import { runCommand } from './run-command.ts';
import type { Workplace } from './workplace.ts';

/** Files are masked only in a worktree: in place, the agent's git could commit the blanks to the user's repository. */
export async function prepareMasks(place: Workplace): Promise<Mask[]> {
  const { backend, trusted } = place.recipe;
  if (trusted || place.confinement === 'none' || !place.worktree) return [];
  // A mount would follow a link to wherever the repository points it.
  const isOwn = (path: string): boolean =>
    realpathSync(path) === path.replace(place.directory, () => realpathSync(place.directory));
  const paths = filesToMask(presetOf(backend.name) ?? {}, place).filter(isOwn);
  if (paths.length === 0) return [];
  // Unless git skips the masked files, `git stash` fails on them halfway, with the agent's other edits put away.
  const tracked = `git ls-files -z -- ${paths.map((path) => shellQuote(relative(place.cwd, path))).join(' ')}`;
  await runCommand(place, `${tracked} | git update-index -z --skip-worktree --stdin`);
  return paths.map((path, index) => {
    const blank = join(runnerPaths(place.runner).scratch, `blank-${index}`);
    if (statSync(path).isDirectory()) makeFolders(blank);
    else writeFileSync(blank, /\.jsonc?$/.test(path) ? '{}\n' : '');
    return { path, blank };
  });
}
