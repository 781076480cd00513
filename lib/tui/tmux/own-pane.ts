import type { RunRecord } from '../../store/run.ts';
import { literal, ownPane, tmux } from './tmux.ts';
import { closePane, listPanes, type PaneMode } from './windows.ts';

/** The pane that mu opened for this process: its title, and its end. */
export class OwnPane {
  readonly #close: () => void;
  /** The run's `finishedAt` when it was last seen. A resumed run ends again. */
  #seenEnd: number | null;
  #title = '';
  #shownTitle = '';
  #isSettingTitle = false;

  constructor(run: RunRecord, mode: PaneMode, close: () => void) {
    this.#close = close;
    this.#seenEnd = mode === 'kept' ? run.finishedAt : null;
  }

  update(run: RunRecord, title: string): void {
    this.#title = title;
    void this.#setTitle();
    if (run.finishedAt === this.#seenEnd) return;
    this.#seenEnd = run.finishedAt;
    if (run.finishedAt !== null) void this.#closeUnlessFocused(run.id);
  }

  /** Sets the title again, after a command has set one of its own. */
  restoreTitle(): void {
    this.#shownTitle = '';
    void this.#setTitle();
  }

  async #setTitle(): Promise<void> {
    if (this.#isSettingTitle) return;
    this.#isSettingTitle = true;
    while (this.#shownTitle !== this.#title) {
      this.#shownTitle = this.#title;
      await tmux(['select-pane', ...ownPane(), '-T', literal(this.#title)]).catch(() => {});
    }
    this.#isSettingTitle = false;
  }

  async #closeUnlessFocused(run: string): Promise<void> {
    const panes = await listPanes(run).catch(() => []);
    const own = panes.find(({ id }) => id === process.env.TMUX_PANE);
    if (own?.focused || this.#seenEnd === null) return;
    if (own?.view !== undefined) await closePane(own.id);
    this.#close();
  }
}
