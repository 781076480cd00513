import type { WriteStream } from 'node:tty';

/** A terminal that was opened without a size, as `script` and some CI systems do, says 0. */
export function terminalSize({ columns, rows }: WriteStream = process.stdout): { width: number; height: number } {
  return { width: columns || 80, height: rows || 24 };
}
