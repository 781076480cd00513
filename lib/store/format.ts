import * as z from 'zod/mini';
import { MuError } from '../util/errors.ts';
import { DamagedFile, parseRecord, readJson, writeJson } from '../util/files.ts';

/** Raise it, with a migration in `readStored`, when a stored file changes its meaning. */
export const format = 1;

const anyFormat = z.object({ format: z.number() });

export function writeStored(path: string, value: object, write = writeJson): void {
  write(path, { format, ...value });
}

export function readStored<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  const stored = readJson(path);
  if (stored === undefined) return undefined;
  const own = parseRecord(path, stored, anyFormat).format;
  if (own > format) throw new MuError('failure', `${path} has format ${own}, from a newer mu; upgrade mu to read it.`);
  return parseRecord(path, stored, schema);
}

export function mustReadStored<T>(path: string, schema: z.ZodMiniType<T>): T {
  const value = readStored(path, schema);
  if (value === undefined) throw new DamagedFile(path, 'it is gone');
  return value;
}

export function notFound(path: string): never {
  throw new MuError('not-found', `${path} is gone; \`mu ls --all\` lists what is stored.`);
}
