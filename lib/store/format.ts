import { MuError, messageOf } from '../util/errors.ts';
import { readJson, writeJson } from '../util/files.ts';

/** Raise it, with a migration in `readStored`, when a stored file changes its meaning. */
export const format = 1;

export function writeStored(path: string, value: object): void {
  writeJson(path, { format, ...value });
}

export function readStored<T>(path: string): T | undefined {
  let value: (T & { format: number }) | undefined;
  try {
    value = readJson(path);
  } catch (error) {
    throw new MuError('failure', `Cannot read ${path} (${messageOf(error)}); repair or remove that file.`);
  }
  if (value && value.format > format) {
    throw new MuError('failure', `${path} has format ${value.format}, from a newer mu; upgrade mu to read it.`);
  }
  return value;
}

export function mustReadStored<T>(path: string): T {
  const value = readStored<T>(path);
  if (value === undefined) throw new MuError('not-found', `${path} is gone; \`mu ls --all\` lists what is stored.`);
  return value;
}
