import type { Recipe } from '../agent/recipe.ts';
import type { Judge } from '../judge/decisions.ts';
import { createJudge } from '../judge/judge.ts';
import type { StartRequest } from '../planning/request.ts';
import { type AgentRecord, type AgentSpec, finishing, isActive, isFinished, type Outcome } from '../store/agent.ts';
import {
  agentIdsOf,
  createAgent,
  mustReadAgent,
  readAgent,
  readReport,
  readSpec,
  writeAgent,
} from '../store/agents.ts';
import { primaryId } from '../store/chat.ts';
import { addQuestionEvent, addStateEvent } from '../store/events.ts';
import { markLive } from '../store/folders.ts';
import { addToInbox, type Message } from '../store/mail.ts';
import { nextNumber } from '../store/numbers.ts';
import type { RunRecord, Secrets } from '../store/run.ts';
import { mustReadRun, writeResult, writeRun } from '../store/runs.ts';
import { failedByDamage } from '../store/stand-ins.ts';
import { TranscriptWriter } from '../store/transcript.ts';
import { currentEnvironment, type Environment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { orIfDamaged, unlessDamaged } from '../util/files.ts';
import { Timer } from '../util/timer.ts';
import { nextActions } from '../workflows/next-actions.ts';
import { type Action, endAll, isQueued, type RunState } from '../workflows/workflow.ts';
import type { Capacity } from './capacity.ts';
import { launch } from './launch.ts';
import { LiveBoard } from './live-board.ts';
import { hasOpenRoute, noteRoute } from './routes.ts';
import type { RunnerLink } from './runner-link.ts';
import type { Runners } from './runners.ts';

export interface Host {
  readonly runs: Map<string, LiveRun>;
  start(request: StartRequest, repeated: boolean): Promise<string>;
  readonly runners: Runners;
  readonly capacity: Capacity;
  runnerFor(recipe: Recipe): RunnerLink;
  /** Something has changed that other runs may be waiting for. */
  stir(): void;
  finished(run: LiveRun): void;
}

/** A run that the supervisor holds: it carries out what the run's workflow asks for. */
export class LiveRun {
  readonly record: RunRecord;
  readonly agents = new Map<number, AgentRecord>();
  readonly runners = new Map<number, RunnerLink>();
  /** The agents whose records were damaged before this supervisor had read them. */
  readonly standIns = new Set<number>();
  readonly board: LiveBoard;
  /** Undefined after a restart, until a runner hands them back. */
  secrets: Secrets | undefined;
  readonly plan: unknown;
  protected readonly host: Host;
  readonly #alarm = new Timer();

  constructor(record: RunRecord, plan: object, host: Host, secrets?: Secrets) {
    this.record = record;
    this.secrets = secrets;
    this.plan = plan;
    this.host = host;
    for (const id of [primaryId, ...agentIdsOf(record.id)]) {
      const agent = readAgent({ run: record.id, id });
      if (agent) this.agents.set(id, agent);
      if (agent && !unlessDamaged(() => mustReadAgent(agent))) this.standIns.add(id);
    }
    this.board = new LiveBoard(this, () => host.stir());
  }

  /** Its agents, without a chat's primary and those whose tasks were started again. */
  get subagents(): AgentRecord[] {
    return [...this.agents.values()].filter(({ id }) => id !== primaryId && !this.record.retried.includes(id));
  }

  get env(): Environment {
    return this.secrets?.env ?? currentEnvironment();
  }

  get judge(): Judge {
    return createJudge(this.record.settings.judge, this.env);
  }

  /** Whether the supervisor has nothing more to do with it. */
  get isOver(): boolean {
    return this.record.finishedAt !== null && this.runners.size === 0 && !this.board.judging;
  }

  mark(changes: Partial<RunRecord>): void {
    if (changes.finishedAt === null && this.record.damage)
      throw new MuError('failure', `${this.record.damage} Delegate the task anew.`);
    if (changes.finishedAt === null) markLive(this.record.id);
    // If the write fails, the change has not happened, and is asked for again.
    writeRun({ ...this.record, ...changes });
    Object.assign(this.record, changes);
  }

  /** Takes note of an agent's new record, whoever wrote it. */
  observe(agent: AgentRecord): void {
    const before = this.agents.get(agent.id);
    const { state, question } = agent;
    this.agents.set(agent.id, agent);
    this.standIns.delete(agent.id);
    // What writes comes last, since it can fail.
    if (isFinished(agent) && !agent.retained) void this.runners.get(agent.id)?.release();
    else this.runners.get(agent.id)?.expectWork(state === 'starting' || state === 'running');
    if (state !== before?.state || agent.retained !== before.retained || agent.usage.costUsd !== before.usage.costUsd)
      this.host.stir();
    if (state !== before?.state) {
      this.board.listenTo(agent);
      addStateEvent(agent);
    }
    if (question?.id !== before?.question?.id) addQuestionEvent(agent);
    const tellsOfRoute =
      agent.quota?.percentLeft !== before?.quota?.percentLeft || (state === 'failed' && state !== before?.state);
    if (tellsOfRoute && this.record.settings.failover.length > 0)
      unlessDamaged(() => noteRoute(readSpec(agent), agent));
  }

  /** Only for an agent that has no runner. */
  write(agent: AgentRecord): void {
    const { state, reason, detail } = agent;
    if (state !== this.agents.get(agent.id)?.state)
      new TranscriptWriter(agent).add({ type: 'state', state, reason, detail });
    writeAgent(agent);
    this.observe(agent);
  }

  /** Writes its damaged record again from memory. */
  repair(): void {
    orIfDamaged<unknown>(
      () => mustReadRun(this.record.id),
      (damage) => {
        damage.keepCopy();
        this.mark({});
      },
    );
  }

  /**
   * The record of an agent that has no runner. A damaged one is restored from memory, or else fails. So does a queued
   * one, which readers have been shown as failed.
   */
  stored(id: number): AgentRecord {
    const ref = { run: this.record.id, id };
    return orIfDamaged(
      () => mustReadAgent(ref),
      (damage) => {
        const known = this.standIns.has(id) ? undefined : this.agents.get(id);
        const agent = known && !isQueued(known) ? known : failedByDamage(ref, damage.message);
        damage.keepCopy();
        this.write(agent);
        return agent;
      },
    );
  }

  deliver(id: number, message: Message): void {
    addToInbox({ run: this.record.id, id }, message);
    this.runners.get(id)?.tell('mail', null);
  }

  end(agent: AgentRecord, outcome: Outcome): void {
    const runner = this.runners.get(agent.id);
    if (agent.state === 'queued') this.write({ ...agent, ...finishing(agent, outcome) });
    else if (outcome.reason !== 'killed') runner?.tell('windDown', outcome);
    else runner?.tell('kill', null);
  }

  add(spec: AgentSpec, brief: string): AgentRecord {
    const id = spec.part === 'primary' ? primaryId : nextNumber('agent');
    const agent = createAgent({ run: this.record.id, id }, spec, brief);
    this.observe(agent);
    return agent;
  }

  async resume(id: number, prompt: string, attended: boolean): Promise<void> {
    const agent = this.agents.get(id);
    const runner = this.runners.get(id);
    if (agent && !isFinished(agent))
      throw new MuError('failure', `Agent ${id} is still ${agent.state}; \`mu send ${id}\` steers it.`);
    if (!agent?.retained || !runner || runner.released) {
      const cause = agent?.command
        ? 'is a command, which has no session to resume'
        : 'is no longer retained, so its session has ended';
      const next =
        agent?.patch && agent.isolation === 'worktree'
          ? `to build on its patch, \`mu apply ${id} --branch NAME\` and delegate with --base NAME`
          : 'delegate a new task';
      throw new MuError('failure', `Agent ${id} ${cause}; ${next}.`);
    }
    // What it added now would be in no later step's patch.
    const heir = this.subagents.findLast(({ chain }) => chain?.includes(id));
    if (heir) throw new MuError('failure', `Agent ${heir.id} has built on agent ${id}'s work; resume that one.`);
    if (!this.record.chat) this.mark({ settings: { ...this.record.settings, attended } });
    await runner.call('resume', prompt);
    this.mark({ finishedAt: null, ending: null });
    this.host.stir();
  }

  protected state(): RunState<unknown> {
    const { record: run, plan, subagents: agents } = this;
    const { notes: board, judging } = this.board;
    const canFailOver = hasOpenRoute(run.settings.failover);
    return { run, plan, agents, board, judging, canFailOver, now: Date.now(), reportOf: readReport };
  }

  /** Steps the workflow until it has to wait. */
  advance(): void {
    for (let changed = true; changed && this.record.finishedAt === null; ) {
      const state = this.state();
      const costUsd = [...this.agents.values()].reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0);
      const actions = this.record.damage ? this.#actionsWhenDamaged(this.record.damage) : nextActions(state, costUsd);
      const wakeAt = Math.min(
        ...actions.map((action) => (action.type === 'wake' ? action.at : Number.POSITIVE_INFINITY)),
      );
      if (Number.isFinite(wakeAt)) this.#alarm.set(wakeAt - state.now, () => this.host.stir());
      changed = actions.map((action) => this.perform(action)).includes(true);
    }
  }

  /** Agents that have begun work on, and nothing more starts. A primary would never finish by itself. */
  #actionsWhenDamaged(detail: string): Action[] {
    const unfinished = [...this.agents.values()].filter((agent) => !isFinished(agent));
    const ending = unfinished.filter((agent) => isQueued(agent) || agent.id === primaryId);
    if (unfinished.length > 0) return endAll(ending, { state: 'failed', reason: 'crashed', detail });
    for (const runner of this.runners.values()) void runner.release();
    return [{ type: 'finish' }];
  }

  /** Whether it has changed the state. */
  protected perform(action: Action): boolean {
    switch (action.type) {
      case 'add':
        this.add(action.spec, action.brief);
        return true;
      case 'start':
        return launch(this, this.host, action);
      case 'end': {
        const agent = this.agents.get(action.agent);
        if (agent) this.end(agent, action.outcome);
        return agent !== undefined && !isActive(agent);
      }
      case 'mark':
        this.mark(action.changes);
        return true;
      case 'wake':
      case 'tell':
      case 'review':
      case 'resume':
        return false;
      case 'finish':
        this.#alarm.clear();
        if (action.result) writeResult(this.record.id, action.result);
        this.mark({ finishedAt: Date.now() });
        this.host.finished(this);
        return true;
    }
  }
}
