import english from '../../../config/judge/english.json';

export interface Token {
  /** As written, in lower case. A sentence starts with `^` and ends with `$`; `/` is a comma, colon or dash. */
  text: string;
  /** What a phrase can call it: the word, its `stem*`, `#` for a number, `@` for code. */
  keys: string[];
  kind: 'word' | 'number' | 'code' | 'mark';
  /** The stems of its content words; an identifier has one for each of its parts. */
  terms: string[];
  /** What trained weights call it: a word's stem, `#` or `@`. */
  root: string;
  /** Its part in the grammar, as far as spelling tells: a stop word itself, an ending such as `-ing`, or `_`. */
  shape: string;
}

export const wordSet = (lines: string[]): Set<string> => new Set(lines.join(' ').split(' '));

const stopWords = wordSet(english.stopWords);
const foreignWords = wordSet(english.foreignWords);
const numberWords = new Map(english.numberWords.split(' ').map((word, value) => [word, String(value)]));
const irregular = new Map(Object.entries(english.irregular));
const contractions = new Map(Object.entries(english.contractions));

const shapes = new Map(
  Object.entries(english.groups)
    .reverse()
    .flatMap(([name, lines]) => [...wordSet(lines)].map((word) => [word, name] as const)),
);

const otherScript = /[\u0400-\u1fff\u3040-\ud7ff]{4}/;
const address = /^`?(?:https?:|www\.|localhost)|\.(?:com|org|net|io|dev)(?:\/|$)/;
const sourceFile = /\.(?:[jt]sx?|vue|svelte|s?css|py|rb|go|rs|java|php|json|ya?ml|md)`?$/;
const tokenPattern =
  /`[^`\n]{1,120}`|(?:--?|[.@/])?[\p{L}\p{N}_]+(?:(?:[-./'=@+]|:\/\/|::?|,(?=\d{3}))[\p{L}\p{N}_]+)*(?:\(\)|%)?|[.!;](?=\s|$)|[,:?\n—–]| - /gu;

/** The start and the end of a long text, where people put what they want; this bounds a verdict's time. */
export function headAndTail(text: string, limit = 1000): string {
  return text.length <= limit ? text : `${text.slice(0, limit / 2)}\n${text.slice(-limit / 2)}`;
}

/** A crude stemmer: it only has to give a word's inflections the same stem. */
export function stem(word: string): string {
  const base = irregular.get(word) ?? word;
  if (base.length < 4) return base;
  return base
    .replace(/ie[sd]$/, 'y')
    .replace(/(?<=[^sui])s$/, '')
    .replace(/(?<=...)(?:ing|(?<!e)ed|ation|(?<=[st])ion|ment|(?<!p)ly)$/, '')
    .replace(/(?<=...)e$/, '')
    .replace(/(?<=...)at$/, '')
    .replace(/(?<=..)([^aeiou\d])\1$/, '$1')
    .replace(/(?<=...)iz$/, 'is');
}

/** The stems of the content words in a name such as `src/parseHeader.ts`. */
export function termsOfName(name: string): string[] {
  const parts = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').toLowerCase();
  return (parts.match(/[\p{L}\p{N}]{2,}/gu) ?? []).filter((part) => !stopWords.has(part)).map(stem);
}

const vagueTerms = new Set([...wordSet(english.vagueWords)].map(stem));
const mark = (text: string): Token => ({ text, keys: [text], kind: 'mark', terms: [], root: text, shape: text });
const pause = mark('/');
const known = new Map<string, Token[]>();

function readToken(written: string): Token[] {
  const text = written.toLowerCase();
  if (!/[\p{L}\p{N}]/u.test(text)) return [pause];
  const spelledOut = contractions.get(text) ?? expandContraction(text);
  if (spelledOut !== text) return spelledOut.split(' ').flatMap(readToken);
  const number = numberWords.get(text) ?? (/^-?\d/.test(text) ? text.replaceAll(',', '') : undefined);
  if (number !== undefined) {
    // An HTTP status names a thing, where other numbers measure one.
    const terms = /^[45]0[1-9]s?$/.test(number) ? [number.slice(0, 3)] : [];
    return [{ text: number, keys: [text, '#'], kind: 'number', terms, root: '#', shape: '#' }];
  }
  if (/[`_./=@(:\d]|^-|[a-z][A-Z]/.test(written)) {
    const keys = [text, '@', ...(address.test(text) ? ['<url>'] : sourceFile.test(text) ? ['<file>'] : [])];
    return [
      {
        text: text.replaceAll('`', ''),
        keys,
        kind: 'code',
        terms: termsOfName(written),
        root: keys.at(-1) ?? '@',
        shape: '@',
      },
    ];
  }
  if (text.includes('-')) return text.split('-').flatMap(readToken);
  const ending = /(?<=...)(?:ing|(?<!e)ed|ly)$/.exec(text)?.[0];
  const keys = [text, `${stem(text)}*`, ...(ending ? [`-${ending}`] : []), ...(stopWords.has(text) ? [] : ['<word>'])];
  if (stopWords.has(text))
    return [{ text, keys, kind: 'word', terms: [], root: text, shape: shapes.get(text) ?? text }];
  const shape = ending ? `-${ending}` : /[^sui]s$/.test(text) ? '-s' : '_';
  return [{ text, keys, kind: 'word', terms: termsOfName(text), root: stem(text), shape }];
}

function expandContraction(text: string): string {
  return text.replace(/(?:n't|'ll|'ve|'re|'m|'d|'s)$/, (ending) => contractions.get(ending) ?? '');
}

function tokensOf(written: string): Token[] {
  if (known.size > 20_000) known.clear();
  const tokens = known.get(written) ?? readToken(written);
  known.set(written, tokens);
  return tokens;
}

export function sentencesOf(text: string): Token[][] {
  const sentences: Token[][] = [];
  let open: Token[] = [];
  for (const written of `${text.replaceAll('’', "'")}\n`.match(tokenPattern) ?? []) {
    if (!'.!;?\n'.includes(written)) open.push(...tokensOf(written));
    else if (open.length > 0) {
      sentences.push([mark('^'), ...open, ...(written === '?' ? [mark('?')] : []), mark('$')]);
      open = [];
    }
  }
  return sentences;
}

/** Each code block becomes one identifier. A block that is never closed is kept, since the rest of the text is in it. */
export function withoutCodeBlocks(text: string): string {
  return text
    .split('```')
    .filter((_, index, parts) => index % 2 === 0 || index === parts.length - 1)
    .join('`x`');
}

/** Whether the text has the small words or the script of another language. */
export function isForeign(tokens: Token[]): boolean {
  const words = tokens.filter(({ kind }) => kind === 'word');
  return (
    words.filter(({ text }) => foreignWords.has(text)).length >= 2 || words.some(({ text }) => otherScript.test(text))
  );
}

export const tokenize = (text: string): Token[] => sentencesOf(text).flat();

export const wordCount = (tokens: Token[]): number => tokens.filter(({ kind }) => kind !== 'mark').length;

export const termsOf = (tokens: Token[]): Set<string> => new Set(tokens.flatMap((token) => token.terms));

/** The terms, without the words such as "check" or "file" that any two texts about software share. */
export const specificTerms = (tokens: Token[]): Set<string> =>
  new Set([...termsOf(tokens)].filter((term) => !vagueTerms.has(term)));

export const textsOf = (tokens: Token[], kind: Token['kind']): Set<string> =>
  new Set(tokens.filter((token) => token.kind === kind).map((token) => token.text));

export const common = <T>(a: Set<T>, b: Set<T>): T[] => [...a].filter((item) => b.has(item));

/** Whether `terms` has the term, or a longer or shorter form of it, as `auth` is of "authentication". */
export function mentions(terms: Set<string>, term: string): boolean {
  if (terms.has(term)) return true;
  if (term.length < 4) return false;
  for (const other of terms) if (other.length >= 4 && (other.startsWith(term) || term.startsWith(other))) return true;
  return false;
}
