import type { ParsedScript, Word, WordPart } from 'unbash';
import { type Scope, UNKNOWN } from './effects.ts';

/** Commands whose output is a name or a number, never a flag. */
const printsName = /^(git (merge-base|rev-parse|ls-files|diff --name-only|describe|branch)|date)\b[^;&|\n]*$/;

function variableValue(name: string, { folders, variables }: Scope): string {
  const [folder = UNKNOWN, ...others] = folders;
  return variables.get(name) ?? (name === 'PWD' && !others.length ? folder : UNKNOWN);
}

function outputOf(script: ParsedScript | undefined, source: string, scope: Scope): string {
  const command = script ? source.replace(/^\$\(|^`|[)`]$/g, '').trim() : '';
  if (command === 'pwd') return variableValue('PWD', scope);
  if (command === 'nproc') return '1';
  return printsName.test(command) ? `_${UNKNOWN}` : UNKNOWN;
}

function substitute(part: WordPart, scope: Scope): string {
  if (part.type === 'SimpleExpansion') return variableValue(part.text.slice(1), scope);
  if (part.type === 'CommandExpansion') return outputOf(part.script, part.text, scope);
  const isPlain = part.type === 'ParameterExpansion' && !part.operation && !part.prefix && !part.index;
  return isPlain ? variableValue(part.parameter, scope) : UNKNOWN;
}

/** The texts that a part of a word may become; undefined if it may split into words that cannot be foreseen. */
function alternativesOf(part: WordPart, scope: Scope, isQuoted: boolean): string[] | undefined {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [part.value];
    case 'Glob':
      return /[$`]/.test(part.text) ? undefined : [part.value];
    case 'DoubleQuoted':
      return [part.parts.map((child) => alternativesOf(child, scope, true)?.[0] ?? UNKNOWN).join('')];
    case 'BraceExpansion':
      if (/^\{\d+\.\.\d+\}$/.test(part.text)) return part.text.slice(1, -1).split('..');
      return /^\{[^{}$`'"\\~]*,[^{}$`'"\\~]*\}$/.test(part.text) ? part.text.slice(1, -1).split(',') : undefined;
    case 'ProcessSubstitution':
      return ['/dev/stdout'];
    case 'ArithmeticExpansion':
      return ['0'];
    default: {
      const value = substitute(part, scope);
      return isQuoted || !(/\s/.test(value) || value.startsWith(UNKNOWN)) ? [value] : undefined;
    }
  }
}

/** The arguments that a word becomes, as far as that can be known beforehand. Globs stay as they are. */
export function expandWord(word: Word, scope: Scope, isQuoted = false): string[] {
  let values = word.parts ? [''] : [word.value];
  for (const part of word.parts ?? []) {
    const alternatives = alternativesOf(part, scope, isQuoted);
    if (!alternatives || values.length > 256) return [UNKNOWN];
    values = values.flatMap((value) => alternatives.map((alternative) => value + alternative));
  }
  if (!word.text.startsWith('~')) return values;
  // The agent's home need not be ours.
  const home = /^~(\/|$)/.test(word.text) && scope.variables.get('HOME');
  return values.map((value) => (home ? home + value.slice(1) : `/${UNKNOWN}${value}`));
}
