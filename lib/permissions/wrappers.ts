import { UNKNOWN } from './effects.ts';
import { isFlag } from './flags.ts';

interface Wrapper {
  flags?: string;
  valueFlags?: string;
  /** How many operands come before the command. */
  operands?: number;
}

/** The bare name of a program in one of the system's folders. Any other path stays as it is. */
export function programName(path: string): string {
  return path.replace(/^((\/usr(\/local)?|\/opt\/homebrew)?\/bin\/)(?=[^/]+$)/, '');
}

/** The script of `bash -lc SCRIPT` and the like. */
export function shellScriptOf([program = '', ...args]: string[]): string | undefined {
  if (!['sh', 'bash', 'zsh', 'dash'].includes(programName(program))) return undefined;
  const at = args.findIndex((word) => !/^(-[celuxo]+|--login|--norc|--noprofile|pipefail)$/.test(word));
  return args.slice(0, at).some((word) => /^-[a-z]*c/.test(word)) ? args[at] : undefined;
}

/** The command that `timeout 60 COMMAND` and the like run; undefined if it is no wrapper or has a flag that is not listed. */
export function unwrap([program = '', ...args]: string[], table: Record<string, Wrapper>): string[] | undefined {
  const wrappers = new Map(Object.entries(table));
  const name = programName(program);
  const isTwoWords = wrappers.has(`${name} ${args[0]}`);
  const wrapper = wrappers.get(isTwoWords ? `${name} ${args.shift()}` : name);
  if (!wrapper) return undefined;
  let placeholder: string | undefined;
  while (isFlag(args[0] ?? '')) {
    const word = args.shift() as string;
    if (word === '--') break;
    if (wrapper.flags?.split(' ').includes(word)) continue;
    const [, flag = '', attached] = /^(--[^=]+|-.)=?(.*)$/s.exec(word) ?? [];
    if (!wrapper.valueFlags?.split(' ').includes(flag)) return undefined;
    const value = attached || args.shift();
    if (flag === '-I') placeholder = value;
  }
  const inner = args.slice(wrapper.operands ?? 0);
  if (name !== 'xargs') return inner;
  if (placeholder) return inner.map((word) => word.replaceAll(placeholder, UNKNOWN));
  return inner.length ? [...inner, UNKNOWN] : [];
}
