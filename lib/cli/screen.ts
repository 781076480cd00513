import type { CommonOptions } from './output.ts';

/** Whether a command may take over the terminal. */
export function isInteractive({ json }: CommonOptions): boolean {
  return !json && process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}
