import { isFinished } from '../store/agent.ts';
import { readAgent } from '../store/agents.ts';
import { keepSupervisor } from '../store/daemons.ts';
import { eventReader, type RunEvent } from '../store/events.ts';
import { homePaths, runPaths } from '../store/paths.ts';
import { mustReadRun } from '../store/runs.ts';
import { watchFolders } from '../util/watch.ts';
import { callingAgent } from './caller.ts';
import { currentAgents, type Target } from './targets.ts';

/**
 * Calls `look` now and after every change in these folders, until it gives true or `signal` aborts. Meanwhile a
 * supervisor that dies is replaced, since nothing might change without one.
 */
export async function follow(
  folders: string[],
  look: (changed?: string) => boolean,
  signal?: AbortSignal,
): Promise<void> {
  const done = new AbortController();
  let check: (changed?: string) => void = () => {};
  const watch = watchFolders(folders, (name) => check(name));
  const stop = (): void => done.abort();
  signal?.addEventListener('abort', stop);
  try {
    await watch.ready;
    await new Promise<void>((resolve, reject) => {
      done.signal.addEventListener('abort', () => resolve());
      check = (changed) => {
        try {
          if (done.signal.aborted || look(changed) || signal?.aborted) resolve();
        } catch (error) {
          reject(error);
        }
      };
      if (!callingAgent()) keepSupervisor(done.signal).catch(reject);
      check();
    });
  } finally {
    signal?.removeEventListener('abort', stop);
    done.abort();
    watch.close();
  }
}

/** An agent that is held in a finished run will not start until it is retried. */
export function isDone({ run, agents, whole }: Target): boolean {
  const finished = agents.every((agent) => isFinished(agent) || (agent.state === 'queued' && run.finishedAt !== null));
  return finished && (!whole || run.finishedAt !== null);
}

export function refresh(target: Target): void {
  target.run = mustReadRun(target.run.id);
  target.agents = target.whole ? currentAgents(target.run) : target.agents.map((agent) => readAgent(agent) ?? agent);
}

function refreshAgent({ run, agents, whole }: Target, id: number): void {
  const index = agents.findIndex((agent) => agent.id === id);
  const agent = index >= 0 || (whole && !run.retried.includes(id)) ? readAgent({ run: run.id, id }) : undefined;
  if (agent) agents[index >= 0 ? index : agents.length] = agent;
}

export interface Waiting {
  any?: boolean;
  signal?: AbortSignal;
  /** Called after each change, with what has happened in these runs. */
  onChange?(events: RunEvent[]): void;
}

/** Keeps `targets` up to date until they are done, or `signal` aborts. */
export function waitFor(targets: Target[], { any, signal, onChange }: Waiting = {}): Promise<void> {
  const events = eventReader(0);
  const folders = [homePaths().eventsFolder, ...new Set(targets.map(({ run }) => runPaths(run.id).folder))];
  const look = (changed?: string): boolean => {
    const news = [...events.read()].filter((event) => targets.some(({ run }) => run.id === event.run));
    for (const target of targets) {
      if (changed === undefined || changed === 'run.json') refresh(target);
      else
        for (const event of news)
          if (event.run === target.run.id && event.type !== 'note') refreshAgent(target, event.agent);
    }
    onChange?.(news);
    if (!any) return targets.every(isDone);
    return targets.some(
      (target) => isDone(target) || (target.run.kind === 'delegation' && target.agents.some(isFinished)),
    );
  };
  return follow(folders, look, signal);
}
