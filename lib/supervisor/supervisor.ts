import { currentEnvironment } from '../os/environment.ts';
import { MuError } from '../os/errors.ts';
import { endTree } from '../os/process-tree.ts';
import { Timer } from '../os/timer.ts';
import type { StartRequest } from '../planning/request.ts';
import { type Recipe, recipeFor } from '../runner/recipe.ts';
import type { KeeperMethods } from '../runner/runner.ts';
import { type AgentRecord, isActive, isFinished } from '../store/agent.ts';
import { mustReadAgent, readSpec } from '../store/agents.ts';
import { primaryId } from '../store/chat.ts';
import { runnerNames } from '../store/daemons.ts';
import { catchUpEvents } from '../store/events.ts';
import type { RunRecord, Secrets } from '../store/run.ts';
import { liveRunIds, mustReadRun, readRun, removeRun, unmarkLive } from '../store/runs.ts';
import { advise } from './advice.ts';
import { LiveChat } from './live-chat.ts';
import { LiveReview } from './live-review.ts';
import { type Host, LiveRun } from './live-run.ts';
import { RunnerLink } from './runner-link.ts';
import { clearRunner, salvage } from './salvage.ts';
import { Spares } from './spares.ts';
import { startRun } from './start-run.ts';

export interface EndOrder {
  run: string;
  agents: number[];
  whole: boolean;
  reason: 'stopped' | 'killed';
}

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
    const run = new (record.chat ? LiveChat : record.kind === 'review' ? LiveReview : LiveRun)(record, this, secrets);
    this.runs.set(record.id, run);
    return run;
  }

  start(request: StartRequest, repeated: boolean): Promise<string> {
    return startRun(this, request, repeated);
  }

  /** A finished run is taken up again for as long as it is needed. */
  open(id: string): LiveRun {
    this.stir();
    return this.runs.get(id) ?? this.hold(mustReadRun(id));
  }

  openChat(id: string): LiveChat {
    const chat = this.open(id);
    if (chat instanceof LiveChat && chat.record.finishedAt === null) return chat;
    throw new MuError('failure', `The session ${id} has ended; start a new one.`);
  }

  /** With `whole`, the run starts nothing more, and a chat's runs end too. A kill resolves once the work is saved. */
  async end({ reason, whole, ...order }: EndOrder): Promise<void> {
    const run = this.open(order.run);
    const unfinished = whole && run.record.finishedAt === null;
    if (unfinished) run.mark({ ending: reason, chat: run.record.chat && { ...run.record.chat, muted: true } });
    const agents = [...run.agents.values()].filter(({ id }) => whole || order.agents.includes(id));
    for (const agent of agents) if (!isFinished(agent)) run.end(agent, { state: 'cancelled', reason, detail: null });
    const runners = reason === 'killed' ? agents.flatMap(({ id }) => run.runners.get(id) ?? []) : [];
    const children = unfinished ? (run.record.chat?.children ?? []).filter((id) => this.runs.has(id)) : [];
    await Promise.all([
      ...runners.map((runner) => this.dismiss(runner)),
      ...children.map((id) => this.end({ run: id, agents: [], whole, reason })),
    ]);
    run.advance();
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
    // A chat comes last, to see how its runs stand before they are let go.
    const runs = [...this.runs.values()];
    for (const run of [...runs.filter(({ record }) => !record.chat), ...runs.filter(({ record }) => record.chat)])
      run.advance();
    for (const run of runs.filter(({ isOver }) => isOver)) {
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

  #subagents(): [LiveRun, AgentRecord][] {
    return this.#agents().filter(([, { id }]) => id !== primaryId);
  }

  /** Oldest first. `chat` is the open chat that owns it. */
  #retained(): { run: LiveRun; link: RunnerLink; since: number; chat: LiveRun | undefined }[] {
    return this.#subagents()
      .flatMap(([run, { id, retained, finishedAt }]) => {
        const link = run.runners.get(id);
        const owner = run.record.chat ? run : this.runs.get(run.record.parent ?? '');
        const chat = owner?.record.finishedAt === null ? owner : undefined;
        // A review lets go of its supervisor itself, once that has vetted the reports.
        const isSpent = retained && run.record.kind !== 'review';
        return isSpent && link && !link.released ? [{ run, link, since: finishedAt ?? 0, chat }] : [];
      })
      .sort((a, b) => a.since - b.since);
  }

  #reap(): void {
    const retained = this.#retained();
    let nextAt = Number.POSITIVE_INFINITY;
    for (const [index, { run, link, since, chat }] of retained.entries()) {
      const { maxRetained, warmMs } = run.record.settings;
      const newer = retained.slice(index + 1).filter((other) => other.chat === chat).length;
      const until = chat ? Number.POSITIVE_INFINITY : since + warmMs;
      if (newer >= maxRetained || until <= Date.now()) void link.release();
      else nextAt = Math.min(nextAt, until);
    }
    if (Number.isFinite(nextAt)) this.#reaper.set(nextAt - Date.now(), () => this.stir());
  }

  #working(): number {
    return this.#subagents().filter(([, agent]) => isActive(agent)).length;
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

  leaveSpare({ settings, snapshot }: RunRecord, recipe: Recipe): void {
    const hasRoom = this.#working() + this.#retained().length + this.spares.count < settings.maxAgents;
    if (hasRoom && settings.warmMs && !this.closing) this.spares.leave(recipe, snapshot, settings.warmMs);
  }

  finished({ record, subagents, secrets }: LiveRun): void {
    const last = record.kind === 'delegation' && subagents.findLast(({ state }) => state === 'completed');
    if (last && secrets) this.leaveSpare(record, recipeFor(record, readSpec(last), secrets));
    this.stir();
  }
}
