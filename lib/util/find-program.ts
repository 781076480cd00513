import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from './environment.ts';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Every `name` on the PATH of `env`, in order. Relative entries are skipped: a repository could fill them. */
export function findPrograms(name: string, env: Environment): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return (name.includes('/') ? [name] : folders.map((folder) => join(folder, name))).filter(isProgram);
}

export function findProgram(name: string, env: Environment): string | undefined {
  return findPrograms(name, env)[0];
}
