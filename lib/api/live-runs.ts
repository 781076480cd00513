// Runs and their agents, kept up to date from the files. Only what can still change is watched.
import { existsSync } from 'node:fs';
import { type AgentRecord, isActive } from '../store/agent.ts';
import { readAgent } from '../store/agents.ts';
import { primaryOf, type RunWithAgents } from '../store/chat.ts';
import { keepSupervisor } from '../store/daemons.ts';
import { eventReader } from '../store/events.ts';
import { type AgentRef, agentPaths, homePaths, runPaths } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import { liveRunIds, prepareHome, readRun } from '../store/runs.ts';
import { type Watch, watchFolders } from '../util/watch.ts';
import { callingAgent } from './caller.ts';
import { settle } from './supervisor.ts';
import { currentAgents } from './targets.ts';

export interface Following {
  /** Runs to begin with, besides those that are live. */
  earlier?: string[];
  wanted(run: RunRecord): boolean;
  /** Narrows the agents whose every word is followed. The others' changes of state still show. */
  closely?(agent: AgentRecord): boolean;
  /** Called at the start and after each change. `transcriptOf` is set when only that agent's transcript grew. */
  onChange(runs: RunWithAgents[], transcriptOf?: number): void;
  signal: AbortSignal;
}

type Look = (file?: string) => void;

class LiveRuns {
  readonly #runs = new Map<string, RunWithAgents>();
  readonly #watches = new Map<string, Watch>();
  /** With a tail, so that the first events of a log that is new, or was rotated, are not skipped. */
  readonly #events = eventReader(1 << 16);
  readonly #following: Following;
  readonly #fail: (error: unknown) => void;
  #keeping: Promise<unknown> | undefined;

  constructor(following: Following, fail: (error: unknown) => void) {
    this.#following = following;
    this.#fail = fail;
    Array.from(this.#events.read());
    for (const id of [...(following.earlier ?? []), ...liveRunIds()]) this.#readRun(id);
    this.#changed();
  }

  close(): void {
    for (const watch of this.#watches.values()) watch.close();
  }

  #readRun(id: string): void {
    const run = readRun(id);
    if (run && this.#following.wanted(run)) this.#runs.set(id, { run, agents: currentAgents(run) });
    else this.#runs.delete(id);
  }

  #readAgent(run: string, id: number): void {
    const agents = this.#runs.get(run)?.agents ?? [];
    const index = agents.findIndex((agent) => agent.id === id);
    const agent = index >= 0 && readAgent({ run, id });
    if (agent) agents[index] = agent;
    else this.#readRun(run);
  }

  #lookAtEvents(): void {
    for (const event of this.#events.read())
      if (event.type !== 'note') this.#readAgent(event.run, event.agent);
      else if (!this.#runs.has(event.run)) this.#readRun(event.run);
  }

  #lookAtLive(name?: string): void {
    for (const id of name ? [name] : liveRunIds()) this.#readRun(id);
    // It is the supervisor that marks a dead runner's agent as failed, so one that dies is replaced.
    if (!callingAgent())
      this.#keeping ??= keepSupervisor(this.#following.signal).then(() => (this.#keeping = undefined), this.#fail);
  }

  /** Each folder that matters now, with what to read when a file in it changes. */
  #folders(): Map<string, Look> {
    const { eventsFolder, live } = homePaths();
    const { closely = () => true } = this.#following;
    const folders = new Map<string, Look>();
    const add = (folder: string, read: Look): unknown =>
      folders.set(folder, (file) => {
        read(file);
        this.#changed();
      });
    add(eventsFolder, () => this.#lookAtEvents());
    add(live, (name) => this.#lookAtLive(name));
    for (const { run, agents } of this.#runs.values()) {
      const lively = agents.filter((agent) => isActive(agent) || agent.retained);
      if (run.finishedAt === null || lively.length > 0)
        add(runPaths(run.id).folder, (file = 'run.json') => file === 'run.json' && this.#readRun(run.id));
      const primary = run.chat?.hasPrimary && run.finishedAt === null && primaryOf(run.id);
      if (primary && existsSync(agentPaths(primary).folder))
        folders.set(agentPaths(primary).folder, (file) => this.#lookAtAgent(primary, file));
      for (const agent of lively.filter(closely))
        folders.set(agentPaths(agent).folder, (file) => this.#lookAtAgent(agent, file));
    }
    return folders;
  }

  #lookAtAgent({ run, id }: AgentRef, file = 'state.json'): void {
    if (file === 'events.jsonl') this.#following.onChange([...this.#runs.values()], id);
    if (file !== 'state.json') return;
    this.#readAgent(run, id);
    this.#changed();
  }

  #changed(): void {
    const folders = this.#folders();
    for (const [folder, watch] of this.#watches)
      if (!folders.has(folder) && this.#watches.delete(folder)) watch.close();
    for (const [folder, look] of folders) if (!this.#watches.has(folder)) this.#watch(folder, look);
    this.#following.onChange([...this.#runs.values()]);
  }

  #watch(folder: string, look: Look): void {
    const check: Look = (file) => {
      try {
        if (!this.#following.signal.aborted) look(file);
      } catch (error) {
        this.#fail(error);
      }
    };
    const watch = watchFolders([folder], check);
    this.#watches.set(folder, watch);
    watch.ready.then(() => check(), this.#fail);
  }
}

/** Follows the wanted runs, present and future, until `signal` aborts. */
export async function followRuns(following: Following): Promise<void> {
  prepareHome();
  await settle();
  const done = new AbortController();
  let model: LiveRuns | undefined;
  try {
    await new Promise<unknown>((resolve, reject) => {
      if (following.signal.aborted) return resolve(null);
      following.signal.addEventListener('abort', resolve);
      model = new LiveRuns({ ...following, signal: done.signal }, reject);
    });
  } finally {
    done.abort();
    model?.close();
  }
}
