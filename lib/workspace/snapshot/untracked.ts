// Which of the files that git does not track belong to a project.
import { basename, dirname, join } from 'node:path';
import settings from '../../../config/workspace.json' with { type: 'json' };
import { userGit } from '../git.ts';
import { listFiles } from '../index-file.ts';
import type { GitPath } from '../paths.ts';
import { isHomeFolder, type Workspace } from '../repository.ts';

/** The file by which a virtualenv of any name is known. */
export const virtualenvMarker = 'pyvenv.cfg';

export const ignoreOptions = [
  '--exclude-standard',
  ...settings.ignoredWhenUntracked.map((name) => `--exclude=${name}`),
];

/** `git ls-files --others` in the repository at `folder`. In a home folder, it looks only below the caller's folder. */
export async function listUntracked(ws: Workspace, folder: string, options: string[]): Promise<GitPath[]> {
  const cwd = join(ws.repository.root, folder);
  const scope = isHomeFolder(cwd, ws.env) ? ws.repository.subdirectory : '.';
  return scope ? listFiles(userGit(cwd, ws.env), '--others', ...options, '--', `:(literal)${scope}`) : [];
}

/** The folders into which the virtualenvs among `paths` install. The rest of a virtualenv may be the user's code. */
export function installFolders(paths: string[]): string[] {
  return paths
    .filter((path) => basename(path) === virtualenvMarker)
    .flatMap((marker) => ['bin', 'lib'].map((name) => join(dirname(marker), name)));
}
