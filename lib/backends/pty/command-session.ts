import { type IPty, spawn } from 'node-pty';
import { plain } from '../../util/plain.ts';
import type { Launch, Session, SessionListener, TurnEnd } from '../session.ts';
import { readOutput } from './read-output.ts';
import { Screen, type Size } from './screen.ts';

/** A command in a pty. Its one turn lasts until it exits. */
export class CommandSession implements Session {
  readonly id = null;
  readonly resumed = false;
  readonly model = null;
  readonly thinking = null;
  readonly exited: Promise<void>;
  readonly screen: Screen;
  /** While a real terminal is attached, that one answers the command's questions about it. */
  attached = false;
  readonly #pty: IPty;
  readonly #ended: Promise<TurnEnd>;
  readonly #terminate: () => void;

  constructor(
    command: string,
    launch: Pick<Launch, 'cwd' | 'env'> & { wrap(argv: string[]): string[]; size: Size; terminate(): void },
    listener: Pick<SessionListener, 'onEvent'>,
  ) {
    const [program = '', ...args] = launch.wrap(['/bin/sh', '-c', command]);
    const { cwd, env, size } = launch;
    this.#terminate = launch.terminate;
    this.#pty = spawn(program, args, { name: 'xterm-256color', cols: size.columns, rows: size.rows, cwd, env });
    this.screen = new Screen(size, (reply) => this.attached || this.type(reply));
    readOutput(this.#pty, (text) => {
      this.screen.write(text);
      listener.onEvent({ type: 'output', text });
    });
    this.#ended = new Promise((resolve) => {
      this.#pty.onExit(({ exitCode, signal }) => {
        const detail = signal ? `The command was ended by signal ${signal}.` : `The command exited with ${exitCode}.`;
        resolve(exitCode === 0 && !signal ? { end: 'done' } : { end: 'failed', reason: 'exit', detail });
      });
    });
    this.exited = this.#ended.then(() => {});
  }

  /** The command reads its brief from a file. */
  prompt(): Promise<TurnEnd> {
    return this.#ended;
  }

  async steer(text: string): Promise<boolean> {
    const typed = plain(text);
    const pasted = typed.includes('\n') && this.screen.takesBracketedPaste;
    this.type(`${pasted ? `\x1b[200~${typed}\x1b[201~` : typed}\r`);
    return true;
  }

  type(keys: string): void {
    this.#pty.write(keys);
  }

  resize(size: Size): void {
    this.screen.resize(size);
    try {
      this.#pty.resize(size.columns, size.rows);
    } catch {
      // The command has just exited.
    }
  }

  cancel(): void {
    this.#terminate();
  }

  close(): void {}
}
