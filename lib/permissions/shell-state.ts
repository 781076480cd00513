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

export const regardless = (scope: Scope): Outcome => ({ ok: scope, failed: scope });
export const eitherOutcome = ({ ok, failed }: Outcome): Scope => either(ok, failed);

/** Why setting a variable needs approval, if it does. */
export function objectionToVariable(name: string, value: string): string | undefined {
  const { steering, credentials, harmless } = commands.variables;
  if (new RegExp(`^(${harmless.join('|')})$`).test(`${name}=${value}`)) return undefined;
  const isAmong = (patterns: string): boolean => patterns.split(' ').some((pattern) => matchesWildcard(pattern, name));
  // Bash runs a substitution that it meets in a variable during arithmetic.
  if (/\$\(|`/.test(value) || isAmong(steering)) return `sets ${name}, which can change what runs`;
  // A script that is handed a real key acts on a real service, whatever its name says.
  const mayBeReal = !isKnown(value) || (value.length >= 20 && !/test|dummy|fake|example/i.test(value));
  return isAmong(credentials) && mayBeReal ? `passes on ${name}, which may be a real credential` : undefined;
}

export function changeFolder(args: string[], scope: Scope): Outcome {
  const [target = '-'] = operandsOf(args);
  const targets = /^-$|[*?[]/.test(target) ? [UNKNOWN] : locate([target], scope);
  // `cd` drops `..` as text, unless told to follow links.
  const folders = targets.map((path) => (isKnown(path) && !args.includes('-P') ? resolve(path) : path));
  const ok = { ...scope, folders };
  return { ok, failed: folders.every((folder) => existsSync(folder)) ? ok : scope };
}
