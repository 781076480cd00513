import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder } from '../util/files.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { home, homePaths, makeFolders } from './paths.ts';

/** What may be there before mu first runs, and the folders that mu makes. */
const settings = ['config.yaml', 'config.yml', 'agent', 'adapters'];
const state =
  'agents adapters apply-locks applying checkouts counters.json events hosts last-ids live mirrors projects repos rescued runners runs supervisor';

/** Keeps mu's files out of `git status`, and none of the user's. */
function ignoreInGit(others: string[]): void {
  const file = join(home(), '.gitignore');
  if (existsSync(file) || !existsSync(join(projectRoot(dirname(home())), '.git'))) return;
  const isUsed = existsSync(homePaths().log);
  const own = ['.gitignore', ...state.split(' ').filter((name) => isUsed || !others.includes(name))];
  writeFileSync(file, others.length === 0 ? '*\n' : own.map((name) => `/${name}\n`).join(''));
}

/** A folder that also holds the user's own things keeps its mode: what mu makes in it is private anyway. */
export function prepareHome(): void {
  makeFolders(home());
  const others = listFolder(home()).filter((name) => !settings.includes(name));
  if (others.length === 0) chmodSync(home(), 0o700);
  ignoreInGit(others);
  const { runs, agents, live, runners, supervisor, eventsFolder } = homePaths();
  makeFolders(runs, agents, live, runners, supervisor, eventsFolder);
}
