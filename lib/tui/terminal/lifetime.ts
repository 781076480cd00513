const signals = ['SIGTERM', 'SIGINT'];

/** Ends a view in order, whatever the cause, so that the terminal is restored before an error is printed. */
export class Lifetime {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  /** Whether the user ended the view, and not a signal, an error or the end of the work. */
  userQuit = false;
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

  readonly quit = (): void => {
    this.userQuit = true;
    this.end();
  };

  readonly fail = (error: unknown): undefined => {
    this.#error ??= error;
    this.end();
  };

  rethrow(): void {
    if (this.#error) throw this.#error;
  }
}
