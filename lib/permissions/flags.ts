import commands from '../../config/commands.json' with { type: 'json' };
import { UNKNOWN } from './effects.ts';
import { beginsWith } from './wildcard.ts';

export const isFlag = (word: string): boolean => word.startsWith('-') && word !== '-';

function isSpellingOf(flag: string, word: string): boolean {
  const [name = ''] = word.split('=');
  // Programs take any unambiguous beginning of a long flag, and short ones in a cluster.
  if (flag.startsWith('--')) return name.length > 2 && flag.startsWith(name);
  return flag.length === 2 ? /^-[a-zA-Z0-9]*/.exec(word)?.[0].includes(flag.charAt(1)) === true : name === flag;
}

/** Whether one of the space-separated `flags` is among the arguments. */
export function hasFlag(args: string[], flags: string): boolean {
  return args.some((word) => flags.split(' ').some((flag) => isSpellingOf(flag, word)));
}

/** Whether a command has one of the `flags`, or may have once its arguments are known. */
export function mayHaveFlag(words: string[], flags: string): boolean {
  const [, letters = ''] = Object.entries(commands.lettersWithValues).find(([name]) => beginsWith(words, name)) ?? [];
  // What follows a flag that takes a value is that value, and not more flags: the E in `-DBUILD_TYPE=x` is none.
  const attachedValue = new RegExp(`^(-[a-zA-Z0-9]*?[${letters}]).*`, 's');
  const args = words.slice(1).map((word) => word.replace(attachedValue, '$1'));
  return hasFlag(args, flags) || args.some((word) => word.startsWith(UNKNOWN) || /^-[\w-]*\0/.test(word));
}

/** The arguments that are neither flags nor the values of the space-separated `valueFlags`. */
export function operandsOf(args: string[], valueFlags = ''): string[] {
  const operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as string;
    if (word === '--') return [...operands, ...args.slice(index + 1)];
    if (!isFlag(word)) operands.push(word);
    else if (valueFlags.split(' ').includes(word)) index++;
  }
  return operands;
}
