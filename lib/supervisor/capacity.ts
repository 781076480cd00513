import { isActive, primaryId } from '../store/agent.ts';
import { Timer } from '../util/timer.ts';
import type { LiveRun } from './live-run.ts';
import type { RunnerLink } from './runner-link.ts';
import type { Spares } from './spares.ts';

interface Retained {
  run: LiveRun;
  link: RunnerLink;
  since: number;
  /** The unfinished run that keeps it for its user. */
  keeper: LiveRun | undefined;
}

/** Bounds the live agents. Warm ones, whether spare or retained, give way to new work. */
export class Capacity {
  readonly #runs: Map<string, LiveRun>;
  readonly #spares: Spares;
  readonly #reaper = new Timer();

  constructor(runs: Map<string, LiveRun>, spares: Spares) {
    this.#runs = runs;
    this.#spares = spares;
  }

  #working(): number {
    return [...this.#runs.values()].reduce((sum, run) => sum + run.subagents.filter(isActive).length, 0);
  }

  /** The retained agents that may be released, oldest first. */
  #retained(): Retained[] {
    const retainedIn = (run: LiveRun): Retained[] => {
      const owner = run.driver.keepsAgents ? run : this.#runs.get(run.record.parent ?? '');
      const keeper = owner?.record.finishedAt === null ? owner : undefined;
      return [...run.runners].flatMap(([id, link]) => {
        const { retained, finishedAt } = run.agents.get(id) ?? {};
        return retained && id !== primaryId && !link.released ? { run, link, since: finishedAt ?? 0, keeper } : [];
      });
    };
    const runs = [...this.#runs.values()].filter(({ driver }) => driver.keepsAgents !== 'for itself');
    return runs.flatMap(retainedIn).sort((a, b) => a.since - b.since);
  }

  /** Releases the retained agents that are too many or, if no run keeps them, too old. */
  reap(): void {
    const retained = this.#retained();
    let nextAt = Number.POSITIVE_INFINITY;
    for (const [index, { run, link, since, keeper }] of retained.entries()) {
      const { maxRetained, warmMs } = run.record.settings;
      const newer = retained.slice(index + 1).filter((other) => other.keeper === keeper).length;
      const until = keeper ? Number.POSITIVE_INFINITY : since + warmMs;
      if (newer >= maxRetained || until <= Date.now()) void link.release();
      else nextAt = Math.min(nextAt, until);
    }
    if (Number.isFinite(nextAt)) this.#reaper.set(nextAt - Date.now(), () => this.reap());
  }

  /** Makes room for so many more agents, if there can be any. */
  admit(count: number, maxAgents: number): boolean {
    const room = maxAgents - this.#working() - count;
    if (room < 0) return false;
    // As many spares as there are new agents may be about to serve them.
    const retained = this.#retained();
    while (this.#spares.count > count + Math.max(0, room - retained.length)) this.#spares.reapOldest();
    for (const { link } of retained.slice(0, Math.max(0, retained.length - room))) void link.release();
    return true;
  }

  hasRoomForSpare(maxAgents: number): boolean {
    return this.#working() + this.#retained().length + this.#spares.count < maxAgents;
  }
}
