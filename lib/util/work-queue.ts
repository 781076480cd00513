/** Runs jobs one at a time, in order. One that fails holds up none after it. */
export class WorkQueue {
  readonly #afterEach: () => void;
  #last: Promise<unknown> = Promise.resolve();
  #unfinished = 0;

  constructor(afterEach: () => void = () => {}) {
    this.#afterEach = afterEach;
  }

  get isBusy(): boolean {
    return this.#unfinished > 0;
  }

  run<T>(work: () => Promise<T>): Promise<T> {
    this.#unfinished++;
    const result = this.#last.then(work).finally(() => {
      this.#unfinished--;
      this.#afterEach();
    });
    this.#last = result.catch(() => {});
    return result;
  }
}
