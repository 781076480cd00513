import type { Socket } from 'node:net';
import { type ErrorCode, MuError, toMuError } from './errors.ts';
import { LineSplitter } from './lines.ts';
import { whenClosed } from './socket.ts';

type Methods<T> = { [K in keyof T]: (params: never) => unknown };
export type ParamsOf<T extends Methods<T>, K extends keyof T> = Parameters<T[K]>[0];
export type ResultOf<T extends Methods<T>, K extends keyof T> = Awaited<ReturnType<T[K]>>;

interface Frame {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: ErrorCode; message: string; detail: string[] };
}

export class ChannelClosed extends MuError {
  constructor() {
    super('failure', 'A mu process ended before it answered; run the command again.');
  }
}

/** Calls in both directions over a socket, as JSON lines. `Remote` is the other side's methods. */
export class Channel<Remote extends Methods<Remote>> {
  readonly socket: Socket;
  readonly closed: Promise<void>;
  readonly #local: object;
  readonly #pending = new Map<number, (answer: Frame | Error) => void>();
  #lastId = 0;

  constructor(socket: Socket, local: object = {}) {
    this.socket = socket;
    this.#local = local;
    const lines = new LineSplitter();
    socket.setEncoding('utf8').on('error', () => {});
    socket.on('data', (chunk: string) => {
      for (const line of lines.push(chunk)) this.#receive(line).catch(() => socket.destroy());
    });
    this.closed = whenClosed(socket).then(() => {
      for (const finish of this.#pending.values()) finish(new ChannelClosed());
    });
  }

  call<K extends keyof Remote & string>(
    method: K,
    params: ParamsOf<Remote, K>,
    patienceMs = 600_000,
  ): Promise<ResultOf<Remote, K>> {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) return reject(new ChannelClosed());
      const id = ++this.#lastId;
      const finish = (answer: Frame | Error): void => {
        clearTimeout(deadline);
        this.#pending.delete(id);
        if (answer instanceof Error) reject(answer);
        else if (answer.error) reject(new MuError(answer.error.code, answer.error.message, answer.error.detail));
        else resolve(answer.result as ResultOf<Remote, K>);
      };
      const deadline = setTimeout(() => {
        finish(new MuError('failure', `A mu process did not answer "${method}" in time; see \`mu doctor\`.`));
      }, patienceMs);
      this.#pending.set(id, finish);
      this.#send({ id, method, params });
    });
  }

  notify<K extends keyof Remote & string>(method: K, params: ParamsOf<Remote, K>): void {
    this.#send({ method, params });
  }

  close(): void {
    this.socket.destroySoon();
  }

  #send(frame: Frame): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(frame)}\n`);
  }

  async #receive(line: string): Promise<void> {
    const frame = JSON.parse(line) as Frame;
    const { id, method, params } = frame;
    if (method === undefined) return this.#pending.get(id ?? 0)?.(frame);
    try {
      const handler = (this.#local as Record<string, ((params: unknown) => unknown) | undefined>)[method];
      if (!handler && id) throw new MuError('failure', 'Another version of mu is running; `mu shutdown` ends it.');
      const result = await handler?.call(this.#local, params);
      if (id) this.#send({ id, result });
    } catch (error) {
      const { code, message, detail } = toMuError(error);
      if (id) this.#send({ id, error: { code, message, detail } });
      else console.error(error);
    }
  }
}
