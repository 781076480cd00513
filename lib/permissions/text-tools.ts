// sed, awk and perl take programs that can write files and run commands. Only their plain forms are understood.
import { type Effect, isKnown, locate, mayWriteOrRun, type Scope, UNKNOWN } from './effects.ts';
import { isFlag } from './flags.ts';

const address = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/(?:\\.|[^/\\\n])*/I?)`;
const delimited = String.raw`(?:\\[^]|(?!\1)[^\\\n])*\1`;
const substitution = String.raw`[sy]([^\w\s\\])${delimited}${delimited}[gpiImMsx\d]*`;
const otherCommand = String.raw`[aic](?:\\[^]|[^\\\n])*|[:btT] *\w*|[{}=dDgGhHlnNpPqQxz]`;
const sedCommand = new RegExp(
  String.raw`[\s;]*(?:${address}(?:, *${address})? *!? *)?(?:${substitution}|${otherCommand})[\s;]*`,
  'gy',
);
const perlSubstitution = new RegExp(String.raw`[\s;]*${substitution}\s*(?:;|$)`, 'gy');

function editorEffects(
  args: string[],
  scope: Scope,
  plainFlag: RegExp,
  isPlainScript: (script: string) => boolean,
): Effect[] {
  const scripts: string[] = [];
  const files: string[] = [];
  let isInPlace = false;
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as string;
    if (isFlag(word)) {
      if (!plainFlag.test(word)) return mayWriteOrRun;
      isInPlace ||= /^(-\w*i|--in-place)/.test(word);
      // BSD sed wants an empty suffix after -i.
      if (word === '-i' && args[index + 1] === '') index++;
      else if (/^(-[^-i]*e|--expression)$/.test(word)) scripts.push(args[++index] ?? '');
    } else if (word.startsWith(UNKNOWN)) return mayWriteOrRun;
    else files.push(word);
  }
  if (!scripts.length) scripts.push(files.shift() ?? '');
  if (!scripts.every((script) => isKnown(script) && isPlainScript(script))) return mayWriteOrRun;
  return isInPlace ? [{ kind: 'write', paths: locate(files, scope) }] : [];
}

export function sedEffects(args: string[], scope: Scope): Effect[] {
  const plainFlag =
    /^(-[nErsuz]*(e|i(\.\w+)?)?|--(quiet|silent|regexp-extended|expression|in-place(=\.\w+)?|version|))$/;
  // A script may be attached to its flag, as in `-es/a/b/`.
  const words = args.flatMap((word) => /^(-[nErsuz]*e|--expression(?==))=?(.+)$/s.exec(word)?.slice(1) ?? word);
  return editorEffects(words, scope, plainFlag, (script) => script.replace(sedCommand, '') === '');
}

export function perlEffects(args: string[], scope: Scope): Effect[] {
  const runsCode = /[@$][\w:]*[{[]|\(\?\??\{|\(\*\{/;
  const isPlain = (script: string): boolean => !runsCode.test(script) && script.replace(perlSubstitution, '') === '';
  // Perl opens its files in a way that runs a name ending in a bar.
  if (!args.some((word) => /^-[^i]*e$/.test(word)) || args.some((word) => /\|\s*$|^\s*[|>]/.test(word)))
    return mayWriteOrRun;
  return editorEffects(args, scope, /^-(0\d*)?[pnl]*(e|i(\.\w+)?)?$/, isPlain);
}

export function awkEffects(args: string[]): Effect[] {
  const withoutStrings = (text: string): string => text.replace(/"(?:\\.|[^"\\/])*"/g, '""');
  const isPlain = (word: string): boolean =>
    isFlag(word) ? /^-[Fv]/.test(word) : !/system|getline|@(?!\w*\/)|printf?\b[^;}]*[>|]/.test(withoutStrings(word));
  const program = args.find((word, index) => !isFlag(word) && !/^-[Fv]$/.test(args[index - 1] ?? ''));
  return isKnown(program ?? '') && args.every(isPlain) ? [] : mayWriteOrRun;
}
