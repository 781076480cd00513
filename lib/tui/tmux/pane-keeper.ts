import { type AgentRecord, isActive, isFinished } from '../../store/agent.ts';
import type { RunWithAgents } from '../../store/chat.ts';
import type { Environment } from '../../util/environment.ts';
import { inTurn } from './panes.ts';
import { callersPane, tmux } from './tmux.ts';
import { closePanes, dressing, ensurePane, type PaneMode } from './windows.ts';

/** A long batch or a chat would otherwise fill the session with finished agents. */
const finishedKept = 6;

/** Gives each agent of a run a pane once it has started. One that the user closes stays closed until it is resumed. */
export class PaneKeeper {
  readonly #mode: PaneMode;
  readonly #env: Environment;
  /** The agents that were given a pane, and whether each was at work when last seen. */
  #served = new Map<number, boolean>();
  #closed = false;

  constructor(run: string, mode: PaneMode, env: Environment) {
    this.#mode = mode;
    this.#env = env;
    // Its opener does this too, but may be slower, and the window would then pass for the user's.
    this.#then(() => tmux(env, ...dressing(run, 'dash', callersPane(env))));
  }

  update({ run, agents }: RunWithAgents): void {
    if (run.finishedAt !== null && this.#mode === 'closing') return;
    const finished = agents.filter((agent) => isFinished(agent) && agent.runner);
    const recent = finished.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0)).slice(-finishedKept);
    const before = this.#served;
    // A pane's process would compete with an agent that is still starting, and have nothing to show.
    const isUp = (agent: AgentRecord): boolean =>
      isActive(agent) && (agent.state !== 'starting' || before.has(agent.id));
    const wanted = agents.filter((agent) => isUp(agent) || recent.includes(agent));
    this.#served = new Map(wanted.map((agent) => [agent.id, isActive(agent)]));
    const surplus: unknown[] = [...before.keys()].filter((id) => !this.#served.has(id));
    if (surplus.length > 0)
      this.#then(() => closePanes(run.id, this.#env, ({ view, occupied }) => !occupied && surplus.includes(view)));
    const mode = run.finishedAt === null ? 'closing' : 'kept';
    for (const [id, active] of this.#served)
      if (!before.has(id) || (active && !before.get(id))) this.#then(() => ensurePane(run.id, id, mode, this.#env));
  }

  /** Opens no more panes. With `run`, it also closes that run's. */
  async close(run?: string): Promise<void> {
    this.#closed = true;
    await inTurn(async () => run && closePanes(run, this.#env, ({ view }) => view !== 'dash')).catch(() => {});
  }

  /** A pane is only a view, so one that cannot be opened is done without. */
  #then(work: () => Promise<unknown>): void {
    inTurn(async () => this.#closed || work()).catch(() => {});
  }
}
