import commands from '../../config/commands.json' with { type: 'json' };
import { type Effect, locate, mayWriteOrRun, type Scope, unknown } from './effects.ts';
import { isFlag, mayHaveFlag } from './flags.ts';

const { git } = commands;
const isAnyOf = (patterns: string[], text: string): boolean => new RegExp(`^(${patterns.join('|')})$`).test(text);

export function gitEffects(words: string[], start: Scope): Effect[] {
  const args = [...words];
  let scope = start;
  while (isFlag(args[0] ?? '')) {
    const flag = args.shift() as string;
    if (flag === '-C') scope = { ...scope, folders: locate([args.shift() ?? ''], scope) };
    else if (!isAnyOf(git.globalFlags, flag === '-c' ? `-c ${args.shift()}` : flag)) {
      return unknown(`passes ${flag} to git, which can change what it runs`);
    }
  }
  const [subcommand = 'status'] = args;
  const isInspection = git.inspect.split(' ').includes(subcommand) || isAnyOf(git.listings, args.join(' '));
  if (!isInspection && !git.local.split(' ').includes(subcommand)) return unknown('is not a usual local git command');
  const unsafe = (git.unsafeFlags as Record<string, string>)[subcommand] ?? (isInspection ? '--output' : '');
  if (unsafe && mayHaveFlag(['git', ...args], unsafe)) return mayWriteOrRun;
  return isInspection ? [] : [{ kind: 'git', paths: scope.folders }];
}
