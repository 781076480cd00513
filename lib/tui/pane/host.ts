import type { Lifetime } from '../terminal/lifetime.ts';
import type { OwnPane } from '../tmux/own-pane.ts';

/** Where the view of one agent runs. */
export interface PaneHost {
  lifetime: Lifetime;
  /** Set if mu opened this terminal for the view, which may then clear its scrollback too. */
  pane?: OwnPane;
  /** Whether the view stays when the agent has finished. */
  staysOpen: boolean;
}

export const clearScreen = ({ pane }: PaneHost): string => `\x1b[H\x1b[2J${pane ? '\x1b[3J' : ''}`;
