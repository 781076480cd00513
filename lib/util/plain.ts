import { stripVTControlCharacters } from 'node:util';

const controls = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal only shows: no escape sequences, control characters or direction overrides. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(controls, '');
}

/** Like `plain`, but nothing is hidden: for diffs and for commands that a person is asked to approve. */
export function visible(text: string): string {
  return text.replace(controls, (control) => `\\u{${control.codePointAt(0)?.toString(16)}}`);
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function oneLine(text: string, length = 200): string {
  return clip(
    plain(text.slice(0, length * 20))
      .replace(/\s+/g, ' ')
      .trim(),
    length,
  );
}

/** As a terminal shows it: a carriage return begins the line again. */
export const lastLine = (text: string): string =>
  oneLine(
    text
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1) ?? '',
  );

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Such as `a, b and 3 more`. */
export function listed(names: string[], most = 5): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

export function shellQuote(word: string): string {
  return /^[\w./:=@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
