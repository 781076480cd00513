import { type Paint, paintFor } from '../tui/widgets/style.ts';
import type { MuError } from '../util/errors.ts';
import { withShownIdFields, withShownIds } from '../util/ids.ts';
import { plain } from '../util/plain.ts';

export interface CommonOptions {
  json?: boolean;
}

/** Colour is decided at each use, since a command that came over ssh gets its streams after this has loaded. */
export const paint: Paint = (tone, text) => paintFor(process.stdout)(tone, text);

export function print(text: string | string[]): void {
  if (text.length > 0) process.stdout.write(`${Array.isArray(text) ? text.join('\n') : text}\n`);
}

/** JSON that also escapes what a terminal would obey, or a line reader would take for a line's end. */
export function toJson(value: unknown): string {
  return JSON.stringify(withShownIdFields(value)).replace(
    /[\x7f-\x9f\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Prints each value as a JSON line, or the text for people. */
export function emit(options: CommonOptions, values: readonly object[], text: () => string | string[]): void {
  print(options.json ? values.map(toJson) : text());
}

/** Prints to stderr what is not a result, such as progress. */
export function remark(text: string): void {
  process.stderr.write(`${withShownIds(plain(text))}\n`);
}

export function tellError({ json }: CommonOptions, { code, message, detail }: MuError, prefix = ''): void {
  remark(json ? toJson({ error: { code, message, detail } }) : prefix + message);
}
