import type { RunRecord } from '../../store/run.ts';
import type { Environment } from '../../util/environment.ts';
import { callersPane, literal, tmux } from './tmux.ts';
import { listPanes, type PaneMode } from './windows.ts';

/** The pane that mu opened for this process: its title, and its end. */
export class OwnPane {
  readonly #env: Environment;
  readonly #close: () => void;
  /** The end of the run that has been dealt with. A resumed run ends again. */
  #seenEnd: number | null;
  #title = '';
  #titleSet = '';
  #titling = false;

  constructor(run: RunRecord, mode: PaneMode, env: Environment, close: () => void) {
    this.#env = env;
    this.#close = close;
    this.#seenEnd = mode === 'kept' ? run.finishedAt : null;
  }

  update(run: RunRecord, title: string): void {
    this.#title = title;
    void this.#setTitle();
    if (run.finishedAt === this.#seenEnd) return;
    this.#seenEnd = run.finishedAt;
    if (run.finishedAt !== null) void this.#closeUnlessOccupied(run.id);
  }

  /** For when a command has set a title of its own. */
  restoreTitle(): void {
    this.#titleSet = '';
    void this.#setTitle();
  }

  async #setTitle(): Promise<void> {
    if (this.#titling) return;
    this.#titling = true;
    while (this.#titleSet !== this.#title) {
      this.#titleSet = this.#title;
      await tmux(this.#env, ['select-pane', ...callersPane(this.#env), '-T', literal(this.#title)]).catch(() => {});
    }
    this.#titling = false;
  }

  async #closeUnlessOccupied(run: string): Promise<void> {
    const panes = await listPanes(run, this.#env).catch(() => []);
    const occupied = panes.some(({ id, occupied }) => occupied && id === this.#env.TMUX_PANE);
    if (!occupied && this.#seenEnd !== null) this.#close();
  }
}
