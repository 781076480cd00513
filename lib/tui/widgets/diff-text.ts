import { visible } from '../../util/plain.ts';
import type { Paint } from './style.ts';

export function diffLine(line: string, paint: Paint): string {
  const text = visible(line.replace(/\r$/, ''));
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return paint('bold', text);
  if (line.startsWith('…')) return paint('dim', text.replaceAll('\n', ' '));
  if (line.startsWith('@@')) return paint('cyan', text);
  return line.startsWith('+') ? paint('green', text) : line.startsWith('-') ? paint('red', text) : text;
}
