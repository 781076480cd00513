import english from '../../../config/judge/english.json';
import { stem, type Token } from './tokens.ts';

/**
 * Finds the phrases of config/judge/, whose notation docs/judge.md explains. Phrases are indexed by their first
 * word and their gaps are bounded, so matching takes time linear in the text.
 */
type Slot = { keys: Set<string>; mode: 'one' | 'optional' | 'not' | 'ahead' } | 'gap';

/** For each cue that occurs, the words that matched it, in order. */
export type Cues<Name extends string> = Partial<Record<Name, string[]>>;

const modes: Record<string, 'not' | 'optional' | 'ahead'> = { '!': 'not', '[': 'optional', '&': 'ahead' };
const longestGap = 5;
const groups = new Map(Object.entries(english.groups));
const slots = new Map<string, Slot>([['..', 'gap']]);

function keysOf(alternative: string): string[] {
  const group = groups.get(alternative);
  if (group) return group.join(' ').split(' ').flatMap(keysOf);
  return [alternative.endsWith('*') ? `${stem(alternative.slice(0, -1))}*` : alternative];
}

function slotOf(written: string): Slot {
  const mode = modes[written.charAt(0)] ?? 'one';
  const slot = slots.get(written) ?? {
    keys: new Set(
      written
        .replace(/[![\]&]/g, '')
        .split('|')
        .flatMap(keysOf),
    ),
    mode,
  };
  slots.set(written, slot);
  return slot;
}

/** Where the phrase ends if its slots from `index` on match at `position`, or -1. */
function matchEnd(phrase: Slot[], index: number, tokens: Token[], position: number): number {
  const slot = phrase[index];
  if (!slot) return position;
  if (slot === 'gap') {
    for (let next = position; next <= position + longestGap; next++) {
      const end = matchEnd(phrase, index + 1, tokens, next);
      if (end >= 0 || tokens[next]?.text === '$') return end;
    }
    return -1;
  }
  const fits = tokens[position]?.keys.some((key) => slot.keys.has(key));
  if (slot.mode === 'not') return fits ? -1 : matchEnd(phrase, index + 1, tokens, position);
  if (slot.mode === 'ahead') return fits ? matchEnd(phrase, index + 1, tokens, position) : -1;
  const end = fits ? matchEnd(phrase, index + 1, tokens, position + 1) : -1;
  return end < 0 && slot.mode === 'optional' ? matchEnd(phrase, index + 1, tokens, position) : end;
}

export function cueFinder<Name extends string>(cues: Record<Name, string[]>): (tokens: Token[]) => Cues<Name> {
  const byFirstKey = new Map<string, { name: Name; phrase: Slot[] }[]>();
  for (const name of Object.keys(cues) as Name[]) {
    for (const written of cues[name].join(', ').split(', ')) {
      const phrase = written.split(' ').map(slotOf);
      for (const key of (phrase[0] as Exclude<Slot, 'gap'>).keys) {
        if (!byFirstKey.get(key)?.push({ name, phrase })) byFirstKey.set(key, [{ name, phrase }]);
      }
    }
  }
  return (tokens) => {
    const found: Cues<Name> = {};
    tokens.forEach((token, start) => {
      for (const key of token.keys) {
        for (const { name, phrase } of byFirstKey.get(key) ?? []) {
          const end = matchEnd(phrase, 1, tokens, start + 1);
          if (end >= 0) found[name] = [...(found[name] ?? []), quote(tokens.slice(start, end))];
        }
      }
    });
    return found;
  };
}

function quote(tokens: Token[]): string {
  return tokens.flatMap((token) => (token.kind === 'mark' ? [] : token.text)).join(' ');
}
