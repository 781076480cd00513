import type { CommandSession } from '../backends/pty/command-session.ts';
import type { Size } from '../backends/pty/screen.ts';
import type { Session } from '../backends/session.ts';
import type { Channel } from '../util/channel.ts';
import { outputLinesReported } from './report.ts';

/** What a terminal that is attached to a command is sent. */
export interface ViewerMethods {
  /** Replaces all that came before. */
  picture(data: string): void;
  output(data: string): void;
}

type Viewer = Channel<ViewerMethods>;

const backlogLimit = 1 << 20;

/** The terminals that are attached to a command's pty. */
export class Viewers {
  size: Size = { columns: 120, rows: 40 };
  #command: CommandSession | undefined;
  #redact = (text: string): string => text;
  /** A viewer that waits for its picture has a list of what must follow it. */
  readonly #viewers = new Map<Viewer, string[] | 'live' | 'behind'>();

  show(session: Session, redact: (text: string) => string): void {
    if (!('screen' in session)) return;
    this.#redact = redact;
    this.#command = session as CommandSession;
    this.resize(this.size);
    for (const viewer of this.#viewers.keys()) void this.attach(viewer);
  }

  async attach(viewer: Viewer): Promise<void> {
    const following: string[] = [];
    if (!this.#viewers.has(viewer)) void viewer.closed.then(() => this.#leave(viewer));
    this.#viewers.set(viewer, following);
    if (!this.#command) return;
    this.#command.attached = true;
    viewer.notify('picture', this.#redact(await this.#command.screen.picture()) + following.join(''));
    if (this.#viewers.has(viewer)) this.#viewers.set(viewer, 'live');
  }

  #leave(viewer: Viewer): void {
    this.#viewers.delete(viewer);
    if (this.#command) this.#command.attached = this.#viewers.size > 0;
  }

  /** A slow viewer skips ahead to a new picture, so it holds up neither the command nor memory. */
  broadcast(output: string): void {
    const data = this.#viewers.size > 0 ? this.#redact(output) : '';
    for (const [viewer, state] of this.#viewers) {
      if (Array.isArray(state)) state.push(data);
      else if (state === 'live' && viewer.socket.writableLength < backlogLimit) viewer.notify('output', data);
      else if (state === 'live') {
        this.#viewers.set(viewer, 'behind');
        viewer.socket.once('drain', () => void this.attach(viewer));
      }
    }
  }

  type(keys: string): void {
    this.#command?.type(keys);
  }

  resize(size: Size): void {
    this.size = size;
    this.#command?.resize(size);
  }

  lastOutput(): Promise<string> | undefined {
    return this.#command?.screen.lastLines(outputLinesReported);
  }
}
