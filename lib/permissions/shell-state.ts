import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import commands from '../../config/commands.json' with { type: 'json' };
import { either, isKnown, locate, type Scope, UNKNOWN } from './effects.ts';
import { operandsOf } from './flags.ts';
import { matchesWildcard } from './wildcard.ts';

/** The scope after a command succeeds, and after it fails. */
export interface Outcome {
  ok: Scope;
  failed: Scope;
}

export const anyway = (scope: Scope): Outcome => ({ ok: scope, failed: scope });
export const settle = ({ ok, failed }: Outcome): Scope => either(ok, failed);

export function changesWhatRuns(name: string, value: string): boolean {
  const { steering, harmless } = commands.variables;
  if (new RegExp(`^(${harmless.join('|')})$`).test(`${name}=${value}`)) return false;
  // Bash runs a substitution that it meets in a variable during arithmetic.
  return /\$\(|`/.test(value) || steering.split(' ').some((pattern) => matchesWildcard(pattern, name));
}

export function changeFolder(args: string[], scope: Scope): Outcome {
  const [target = '-'] = operandsOf(args);
  const targets = /^-$|[*?[]/.test(target) ? [UNKNOWN] : locate([target], scope);
  // `cd` drops `..` as text, unless told to follow links.
  const folders = targets.map((path) => (isKnown(path) && !args.includes('-P') ? resolve(path) : path));
  const ok = { ...scope, folders };
  return { ok, failed: folders.every((folder) => existsSync(folder)) ? ok : scope };
}
