import type { AgentRecord } from '../../store/agent.ts';

/** Shows one agent in this process's terminal. */
export interface PaneView {
  update(agent: AgentRecord): void;
  close(): void;
}

export interface PaneHost {
  /** Whether mu opened this terminal for the view, so that it may clear all of it. */
  ownsTerminal: boolean;
  /** Whether the view stays when the agent has finished. */
  lingers: boolean;
  leave(): void;
  fail(error: unknown): void;
  restoreTitle(): void;
}

export const clearScreen = ({ ownsTerminal }: PaneHost): string => `\x1b[H\x1b[2J${ownsTerminal ? '\x1b[3J' : ''}`;
