import { basename, dirname } from 'node:path';
import commands from '../../config/commands.json' with { type: 'json' };
import { isBuild } from './builds.ts';
import {
  type Effect,
  type FileChange,
  isKnown,
  locate,
  mayWriteOrRun,
  type Scope,
  UNKNOWN,
  unknown,
} from './effects.ts';
import { hasFlag, mayHaveFlag, operandsOf } from './flags.ts';
import { gitEffects } from './git.ts';
import { isOutward } from './outward.ts';
import { awkEffects, perlEffects, sedEffects } from './text-tools.ts';
import { beginsWith } from './wildcard.ts';
import { programName, unwrap } from './wrappers.ts';

type Rule = (args: string[], scope: Scope) => Effect[];

function change(kind: FileChange['kind'], words: string[], scope: Scope, discards?: FileChange['discards']): Effect[] {
  return [{ kind, paths: locate(words, scope), discards }];
}

const writesOperands: Rule = (args, scope) => change('write', operandsOf(args), scope);

const removesOperands: Rule = (args, scope) =>
  change('remove', operandsOf(args), scope, hasFlag(args, '-r -R --recursive') ? 'folders' : 'files');

/** The last operand may be a folder, in which the others land. */
const copies: Rule = (args, scope) => {
  const sources = operandsOf(args);
  const target = sources.pop() ?? '';
  const targets = [target, ...sources.map((source) => `${target}/${basename(source)}`)];
  return change('write', targets, scope, hasFlag(args, '-n --no-clobber -b --backup') ? undefined : 'files');
};

/** `uniq IN OUT` and `xxd IN OUT`. */
const writesSecondOperand: Rule = (args, scope) => {
  const operands = operandsOf(args, '-f -s -w -l -g');
  return change('write', operands.every(isKnown) ? operands.slice(1) : operands, scope, 'files');
};

const rules = new Map<string, Rule>(
  Object.entries({
    git: gitEffects,
    sed: sedEffects,
    perl: perlEffects,
    awk: awkEffects,
    mkdir: writesOperands,
    touch: writesOperands,
    tee: (args, scope) => change('write', operandsOf(args), scope, hasFlag(args, '-a --append') ? undefined : 'files'),
    chmod: writesOperands,
    truncate: (args, scope) => change('write', operandsOf(args, '-s -r --size --reference'), scope, 'files'),
    // A link's source counts too: a later write would go through it.
    ln: (args, scope) => [...writesOperands(args, scope), ...(hasFlag(args, '-f --force') ? copies(args, scope) : [])],
    rm: removesOperands,
    rmdir: removesOperands,
    unlink: removesOperands,
    cp: copies,
    mv: (args, scope) => [...copies(args, scope), ...change('remove', operandsOf(args).slice(0, -1), scope)],
    uniq: writesSecondOperand,
    xxd: writesSecondOperand,
    printf: ([format = '']) => (/^(-v|\0)/.test(format) ? unknown('may set a variable') : []),
  } satisfies Record<string, Rule>),
);

function isInspection(words: string[]): boolean {
  const isVersion = words.length === 2 && beginsWith(words, `${commands.toolchains} --version|-v|-V|-version`);
  return isVersion || commands.inspect.some((pattern) => beginsWith(words, pattern));
}

function hasUnsafeFlag([path = '', ...args]: string[]): boolean {
  const words = [basename(path), ...args];
  return Object.entries(commands.unsafeFlags).some(
    ([name, flags]) => beginsWith(words, name) && mayHaveFlag(words, flags),
  );
}

function usualEffects([path = UNKNOWN, ...args]: string[], scope: Scope): Effect[] {
  const program = programName(path);
  const words = [program, ...args];
  // `npx` and the like may install what they run, so that is never mere inspection.
  const launched = unwrap(words, commands.launchers) ?? words;
  if (hasUnsafeFlag(launched)) return mayWriteOrRun;
  const rule = rules.get(program);
  if (rule) return rule(args, scope);
  if (isInspection(words)) return [];
  if (!isBuild(launched)) return unknown('is not a usual inspection, build, test or lint command');
  // Any argument may be where a tool writes, as in `--outDir=../x` or `-o/tmp/x`.
  const named = launched.slice(1).map((word) => word.replace(/^(-[oCfB](?=[./])|[^=/]*=)/, ''));
  // The program itself may be a link that leads out, as a virtual environment's python is.
  const places = ['.', dirname(launched[0] ?? ''), ...named.filter((word) => word.length < 256 || /^[./]/.test(word))];
  return [{ kind: 'build', paths: locate(places, scope) }];
}

/** The effects of one program run with these arguments. A program that only inspects has none. */
export function effectsOf(words: string[], scope: Scope): Effect[] {
  const effects = usualEffects(words, scope);
  if (!effects.some(({ kind }) => kind === 'unknown') || !isOutward(words)) return effects;
  return [{ kind: 'unknown', why: 'pushes, publishes, deploys or writes to a forge', isOutward: true }];
}
