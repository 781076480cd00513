import { type Recipe, recipeFor } from '../agent/recipe.ts';
import type { StartRequest } from '../planning/request.ts';
import { isFinished } from '../store/agent.ts';
import { readSpec } from '../store/agents.ts';
import { runnerNames } from '../store/daemons.ts';
import { catchUpEvents } from '../store/events.ts';
import { allRunIds, liveRunIds, markLive, unmarkLive } from '../store/folders.ts';
import { readPlanOf } from '../store/plans.ts';
import type { RunRecord, Secrets } from '../store/run.ts';
import { isStored, mustReadRun, readRun, removeRun } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import { DamagedFile, unlessDamaged } from '../util/files.ts';
import { Timer } from '../util/timer.ts';
import { Capacity } from './capacity.ts';
import { LiveChat } from './chat/live-chat.ts';
import { LiveReview } from './live-review.ts';
import { type Host, LiveRun } from './live-run.ts';
import type { RunnerLink } from './runner-link.ts';
import { Runners, retryMs } from './runners.ts';
import { Spares } from './spares.ts';
import { startRun } from './start-run.ts';

/** The next spare starts once the caller has had time to print its result, and the last runner to free its worktree. */
const printingMs = 25;

export interface EndOrder {
  run: string;
  agents: number[];
  whole: boolean;
  reason: 'stopped' | 'killed';
}

function isUnfinished(id: string): boolean {
  try {
    return readRun(id)?.finishedAt === null;
  } catch {
    return false; // From a newer mu.
  }
}

/** Holds the live runs, and steps them whenever something has changed. */
export class Supervisor implements Host {
  readonly runs = new Map<string, LiveRun>();
  readonly runners = new Runners(this.runs, () => this.stir());
  readonly spares = new Spares(() => this.runners.spawn());
  readonly capacity = new Capacity(this.runs, this.spares);
  /** Set by `mu shutdown`. */
  closing = false;
  readonly #onQuiet: () => void;
  readonly #retry = new Timer();
  #stirred = false;

  constructor(onQuiet: () => void) {
    this.#onQuiet = onQuiet;
  }

  get isIdle(): boolean {
    return this.runs.size === 0 && this.runners.count === 0;
  }

  /** Whether another supervisor could carry on: only a runner can hand it a run's environment. */
  get isReplaceable(): boolean {
    return [...this.runs.values()].every(({ record, runners }) => record.finishedAt !== null || runners.size > 0);
  }

  hold(record: RunRecord, secrets?: Secrets, known?: object): LiveRun {
    let plan = known ?? {};
    try {
      if (!known && !record.damage) plan = readPlanOf(record.id, record.kind);
    } catch (error) {
      if (!(error instanceof DamagedFile)) throw error;
      record.damage = error.message;
    }
    const kind = record.damage ? LiveRun : record.chat ? LiveChat : record.kind === 'review' ? LiveReview : LiveRun;
    const run = new kind(record, plan, this, secrets);
    this.runs.set(record.id, run);
    return run;
  }

  start(request: StartRequest, repeated: boolean): Promise<string> {
    return startRun(this, request, repeated);
  }

  /** A finished run is taken up again for as long as it is needed. */
  open(id: string): LiveRun {
    this.stir();
    const run = this.runs.get(id) ?? this.hold(readRun(id) ?? mustReadRun(id));
    run.repair();
    for (const agent of run.agents.keys()) if (!run.runners.has(agent)) run.stored(agent);
    return run;
  }

  openChat(id: string): LiveChat {
    const chat = this.open(id);
    if (chat instanceof LiveChat && chat.record.finishedAt === null) return chat;
    throw new MuError('failure', `${chat.record.damage ?? ''} The session ${id} has ended; start a new one.`.trim());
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
      ...runners.map((runner) => this.runners.dismiss(runner)),
      ...children.map((id) => this.end({ run: id, agents: [], whole, reason })),
    ]);
    run.advance();
  }

  /** Takes up the runs and runners of the supervisor before. A damaged run does not keep it from the others. */
  async recover(): Promise<void> {
    this.#stirred = true;
    // A runner's run may have lost its mark.
    if (runnerNames().length > 0) for (const id of allRunIds().filter(isUnfinished)) markLive(id);
    for (const id of liveRunIds()) {
      try {
        const record = readRun(id);
        if (record) this.hold(record).repair();
        else for (const forget of [removeRun, unmarkLive]) forget(id);
      } catch (error) {
        console.error(error);
        this.runners.keepsStrayWorktrees = true;
        unmarkLive(id);
      }
    }
    catchUpEvents([...this.runs.values()].flatMap(({ agents }) => [...agents.values()]));
    await this.runners.recover();
    for (const { board } of this.runs.values()) board.recover();
    this.#stirred = false;
    this.#step();
  }

  /** Resolves when the files say what is so. */
  async settled(): Promise<void> {
    await this.runners.settled();
    this.#step();
  }

  stir(): void {
    if (this.#stirred) return;
    this.#stirred = true;
    setImmediate(() => {
      this.#stirred = false;
      this.#step();
    });
  }

  /** Nothing can be stored any more for a run whose files somebody has removed. */
  #abandon({ record, runners }: LiveRun): void {
    for (const runner of runners.values()) void runner.release();
    this.#forget(record.id);
  }

  #forget(id: string): void {
    unmarkLive(id);
    this.runs.delete(id);
  }

  #step(): void {
    for (const run of this.runs.values()) if (!isStored(run.record.id)) this.#abandon(run);
    // A chat comes last, to see how its runs stand before they are let go.
    const runs = [...this.runs.values()].sort(
      (a, b) => Number(Boolean(a.record.chat)) - Number(Boolean(b.record.chat)),
    );
    for (const run of runs) {
      try {
        run.repair();
        run.advance();
      } catch (error) {
        console.error(error);
        this.#retry.set(retryMs, () => this.stir());
      }
    }
    for (const { isOver, record } of runs) if (isOver) this.#forget(record.id);
    this.capacity.reap();
    this.#onQuiet();
  }

  runnerFor(recipe: Recipe): RunnerLink {
    return this.spares.take(recipe);
  }

  leaveSpare({ settings, snapshot }: RunRecord, recipe: Recipe): void {
    if (this.capacity.hasRoomForSpare(settings.maxAgents) && settings.warmMs && !this.closing)
      this.spares.leave(recipe, snapshot, settings.warmMs);
  }

  finished({ record, subagents, secrets }: LiveRun): void {
    const last = record.kind === 'delegation' && subagents.findLast(({ state }) => state === 'completed');
    const recipe = last && secrets && !record.damage && unlessDamaged(() => recipeFor(record, readSpec(last), secrets));
    if (recipe) setTimeout(() => this.leaveSpare(record, recipe), printingMs);
    this.stir();
  }
}
