import { UNKNOWN } from './effects.ts';

export const isFlag = (word: string): boolean => word.startsWith('-') && word !== '-';

function isSpellingOf(flag: string, word: string): boolean {
  const [name = ''] = word.split('=');
  // Programs take any unambiguous beginning of a long flag, and short ones in a cluster.
  if (flag.startsWith('--')) return name.length > 2 && flag.startsWith(name);
  return flag.length === 2 ? /^-[a-zA-Z0-9]*/.exec(word)?.[0].includes(flag.charAt(1)) === true : name === flag;
}

/** Whether one of the space-separated `flags` is among the arguments, or may be once they are known. */
export function mayHaveFlag(args: string[], flags: string): boolean {
  const isOne = (word: string): boolean => flags.split(' ').some((flag) => isSpellingOf(flag, word));
  return args.some((word) => word.startsWith(UNKNOWN) || /^-[\w-]*\0/.test(word) || isOne(word));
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
