import { Channel, ChannelClosed, type ParamsOf, type ResultOf } from '../os/channel.ts';
import { newMark } from '../os/process-mark.ts';
import { connectTo } from '../os/socket.ts';
import type { KeeperMethods, RunnerMethods } from '../runner/runner.ts';
import { startDaemon } from '../store/daemons.ts';
import { makeFolders, runnerPaths } from '../store/paths.ts';

/** The supervisor's line to one runner. It can be used at once: calls wait for the connection. */
export class RunnerLink {
  readonly name: string;
  /** Known only to the supervisor that started it. */
  readonly pid: number | null;
  /** What the runner had when it was adopted; null if it had no agent, or was dead. */
  readonly found: Promise<ResultOf<RunnerMethods, 'adopt'>>;
  /** Resolves when its process has ended, however that came. */
  readonly gone: Promise<void>;
  /** Set once it has been told to exit. */
  released = false;
  readonly #channel: Promise<Channel<RunnerMethods> | undefined>;

  static spawn(keeper: KeeperMethods): RunnerLink {
    const name = newMark();
    makeFolders(runnerPaths(name).folder);
    const { pid, listening } = startDaemon('runner', name);
    return new RunnerLink(name, keeper, listening, pid);
  }

  constructor(
    name: string,
    keeper: KeeperMethods,
    listening: Promise<unknown> = Promise.resolve(),
    pid: number | null = null,
  ) {
    this.name = name;
    this.pid = pid;
    this.#channel = listening
      .then(() => connectTo(runnerPaths(name).socket))
      .then((socket) => socket && new Channel<RunnerMethods>(socket, keeper))
      .catch((error: unknown) => void console.error(error));
    this.found = this.call('adopt', null).catch(() => null);
    this.gone = this.#channel.then((channel) => channel?.closed);
  }

  async call<K extends keyof RunnerMethods>(
    method: K,
    params: ParamsOf<RunnerMethods, K>,
    patienceMs?: number,
  ): Promise<ResultOf<RunnerMethods, K>> {
    const channel = await this.#channel;
    if (!channel) throw new ChannelClosed();
    return channel.call(method, params, patienceMs);
  }

  /** For an order whose failure shows as the runner's end. */
  tell<K extends keyof RunnerMethods>(method: K, params: ParamsOf<RunnerMethods, K>): void {
    void this.#channel.then((channel) => channel?.notify(method, params));
  }

  release(): Promise<void> {
    if (!this.released) this.tell('release', null);
    this.released = true;
    return this.gone;
  }
}
