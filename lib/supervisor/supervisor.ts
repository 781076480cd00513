import { currentEnvironment } from '../os/environment.ts';
import { endTree } from '../os/process-tree.ts';
import { Timer } from '../os/timer.ts';
import { type Recipe, recipeFor } from '../runner/recipe.ts';
import type { KeeperMethods } from '../runner/runner.ts';
import { type AgentRecord, isActive } from '../store/agent.ts';
import { mustReadAgent, readSpec } from '../store/agents.ts';
import { runnerNames } from '../store/daemons.ts';
import { catchUpEvents } from '../store/events.ts';
import type { RunRecord, Secrets } from '../store/run.ts';
import { liveRunIds, mustReadRun, readRun, removeRun, unmarkLive } from '../store/runs.ts';
import { advise } from './advice.ts';
import { type Host, LiveRun } from './live-run.ts';
import { RunnerLink } from './runner-link.ts';
import { clearRunner, salvage } from './salvage.ts';
import { Spares } from './spares.ts';

/** Holds the live runs and their runners: admits agents, reaps warm ones, and clears up after the dead. */
export class Supervisor implements Host {
  readonly runs = new Map<string, LiveRun>();
  readonly spares = new Spares(() => this.#watch(RunnerLink.spawn(this.#keeper)));
  /** Set by `mu shutdown`. */
  closing = false;
  readonly #onQuiet: () => void;
  /** Each runner, and when all will have been cleared up after it. */
  readonly #links = new Map<RunnerLink, Promise<void>>();
  readonly #clearing = new Set<Promise<void>>();
  readonly #reaper = new Timer();
  #stirred = false;

  readonly #keeper: KeeperMethods = {
    changed: (agent) => this.runs.get(agent.run)?.observe(agent),
    advise: async (agent) => {
      const run = this.runs.get(agent.run);
      return run ? advise(run, agent) : null;
    },
  };

  constructor(onQuiet: () => void) {
    this.#onQuiet = onQuiet;
  }

  get isIdle(): boolean {
    return this.runs.size === 0 && this.#links.size === 0;
  }

  hold(record: RunRecord, secrets?: Secrets): LiveRun {
    const run = new LiveRun(record, this, secrets);
    this.runs.set(record.id, run);
    return run;
  }

  /** A finished run is taken up again for as long as it is needed. */
  open(id: string): LiveRun {
    this.stir();
    return this.runs.get(id) ?? this.hold(mustReadRun(id));
  }

  /** Takes up the runs and runners of the supervisor before. */
  async recover(): Promise<void> {
    this.#stirred = true;
    for (const id of liveRunIds()) {
      const record = readRun(id);
      if (record) this.hold(record);
      else for (const forget of [removeRun, unmarkLive]) forget(id);
    }
    catchUpEvents(this.#agents().map(([, agent]) => agent));
    const links = runnerNames().map((name) => new RunnerLink(name, this.#keeper));
    await Promise.all(links.map((link) => this.#adopt(link)));
    for (const run of this.runs.values()) {
      const unowned = [...run.agents.values()].filter((agent) => !run.runners.has(agent.id));
      for (const agent of unowned) await this.#settleAgent(run, agent.id);
      run.board.recover();
    }
    this.#stirred = false;
    this.#step();
  }

  async #adopt(link: RunnerLink): Promise<void> {
    const found = await link.found;
    const run = found && this.runs.get(found.record.run);
    if (run) {
      run.secrets ??= found.secrets;
      run.runners.set(found.record.id, link);
      // The file is never older than what the runner has said.
      run.observe(mustReadAgent(found.record));
      link.tell('mail', null);
    } else await link.release();
    this.#watch(link);
    if (!run) await this.#links.get(link);
  }

  #watch(link: RunnerLink): RunnerLink {
    const cleared = link.gone.then(async () => {
      const clearing = this.#clearAfter(link).catch(console.error);
      this.#clearing.add(clearing);
      await clearing;
      this.#clearing.delete(clearing);
      this.#links.delete(link);
      this.stir();
    });
    this.#links.set(link, cleared);
    return link;
  }

  async #clearAfter({ name }: RunnerLink): Promise<void> {
    await endTree(name);
    const [run, agent] = this.#agents().find(([, { runner }]) => runner === name) ?? [];
    const last = run && agent && (await this.#settleAgent(run, agent.id));
    await clearRunner(name, last?.unsaved ?? false, run?.env ?? currentEnvironment());
  }

  /** Makes the record of an agent without a runner true. */
  async #settleAgent(run: LiveRun, id: number): Promise<AgentRecord> {
    let agent = mustReadAgent({ run: run.record.id, id });
    if (isActive(agent)) {
      agent = await salvage(agent, run.env);
      if (agent.patch) agent.patch.advice ??= await advise(run, agent);
      run.write(agent);
    } else if (agent.pid !== null) run.write({ ...agent, pid: null, retained: false });
    else run.observe(agent);
    run.runners.delete(id);
    return agent;
  }

  /** Resolves when the files say what is so. */
  async settled(): Promise<void> {
    await Promise.all(this.#clearing);
    this.#step();
  }

  /** Resolves when this runner has ended and all is cleared up after it. */
  async dismiss(link: RunnerLink): Promise<void> {
    await link.release();
    await this.#links.get(link);
  }

  dismissAll(): Promise<unknown> {
    return Promise.all([...this.#links.keys()].map((link) => this.dismiss(link)));
  }

  stir(): void {
    if (this.#stirred) return;
    this.#stirred = true;
    setImmediate(() => {
      this.#stirred = false;
      this.#step();
    });
  }

  #step(): void {
    for (const run of this.runs.values()) {
      run.advance();
      if (!run.isOver) continue;
      unmarkLive(run.record.id);
      this.runs.delete(run.record.id);
    }
    this.#reap();
    this.#onQuiet();
  }

  #agents(): [LiveRun, AgentRecord][] {
    return [...this.runs.values()].flatMap((run) =>
      [...run.agents.values()].map((agent): [LiveRun, AgentRecord] => [run, agent]),
    );
  }

  /** Oldest first. */
  #retained(): { run: LiveRun; link: RunnerLink; since: number }[] {
    return this.#agents()
      .flatMap(([run, { id, retained, finishedAt }]) => {
        const link = run.runners.get(id);
        return retained && link && !link.released ? [{ run, link, since: finishedAt ?? 0 }] : [];
      })
      .sort((a, b) => a.since - b.since);
  }

  #reap(): void {
    const retained = this.#retained();
    let nextAt = Number.POSITIVE_INFINITY;
    for (const [index, { run, link, since }] of retained.entries()) {
      const { maxRetained, warmMs } = run.record.settings;
      if (retained.length - index > maxRetained || since + warmMs <= Date.now()) void link.release();
      else nextAt = Math.min(nextAt, since + warmMs);
    }
    if (Number.isFinite(nextAt)) this.#reaper.set(nextAt - Date.now(), () => this.stir());
  }

  #working(): number {
    return this.#agents().filter(([, agent]) => isActive(agent)).length;
  }

  admit(count: number, maxAgents: number): boolean {
    const room = maxAgents - this.#working() - count;
    if (room < 0) return false;
    // As many spares as there are new agents are about to be used, or are no worse than one more process each.
    const retained = this.#retained();
    while (this.spares.count - count + retained.length > room && this.spares.count > count) this.spares.reapOldest();
    for (const { link } of retained.slice(0, Math.max(0, retained.length - room))) void link.release();
    return true;
  }

  runnerFor(recipe: Recipe): RunnerLink {
    return this.spares.take(recipe);
  }

  finished({ record, agents, secrets }: LiveRun): void {
    const { warmMs, maxAgents } = record.settings;
    const last = [...agents.values()].findLast(({ state }) => state === 'completed');
    const hasRoom = this.#working() + this.#retained().length + this.spares.count < maxAgents;
    if (record.kind !== 'delegation' || this.closing || !warmMs || !last || !secrets || !hasRoom) return;
    this.spares.leave(recipeFor(record, readSpec(last), secrets), record.snapshot, warmMs);
  }
}
