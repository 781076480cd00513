// What the commands that take over a terminal share.
import type { CommonOptions } from './output.ts';

export function isInteractive({ json }: CommonOptions): boolean {
  return !json && process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

const signals = ['SIGTERM', 'SIGINT'];

/** Ends a view in order, whatever the cause, so that the terminal is restored before an error is told. */
export class Ending {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #error: unknown;

  constructor() {
    for (const name of signals) process.on(name, this.end);
    process.on('uncaughtException', this.fail);
  }

  readonly end = (): void => {
    for (const name of signals) process.off(name, this.end);
    process.off('uncaughtException', this.fail);
    this.#controller.abort();
  };

  readonly fail = (error: unknown): undefined => {
    this.#error ??= error;
    this.end();
  };

  rethrow(): void {
    if (this.#error) throw this.#error;
  }
}
