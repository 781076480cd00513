// From the ids that people type to runs and agents.

import { type AgentRecord, isFinished } from '../store/agent.ts';
import { agentsOf, findAgent } from '../store/agents.ts';
import { noticeCheckout } from '../store/checkouts.ts';
import { isLive, markLive } from '../store/folders.ts';
import type { RunRecord } from '../store/run.ts';
import { allRunIds, liveRunIds, mustReadRun, readRun, recentRunsOf } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import { cwdOrRoot } from '../util/files.ts';
import { showId } from '../util/ids.ts';
import { oneLine } from '../util/plain.ts';
import { landingAfter } from '../workflows/land/stored.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { latestOf } from '../workspace/result/lineage.ts';
import { callingAgent } from './caller.ts';

export const recentAgents = 20;

/** A run as a whole, or one agent of it. */
export interface Target {
  run: RunRecord;
  agents: AgentRecord[];
  whole: boolean;
}

/** A run's agents, without those whose tasks were started again. */
export function currentAgents(run: RunRecord): AgentRecord[] {
  return agentsOf(run.id).filter(({ id }) => !run.retried.includes(id));
}

/** An agent of a damaged run says so. */
function targetOf(run: RunRecord, agents: AgentRecord[], whole: boolean): Target {
  const { damage } = run;
  if (damage && agents.length === 0) throw new MuError('failure', damage);
  for (const agent of agents) if (damage && agent.detail !== damage) agent.notices.push(damage);
  // Without its mark, no supervisor would take it up.
  if (run.finishedAt === null && !isLive(run.id) && !callingAgent()) markLive(run.id);
  return { run, agents, whole };
}

export function findTarget(id: string): Target {
  noticeCheckout(projectRoot(cwdOrRoot()));
  const run = /^r\d+$/.test(id) ? readRun(id) : undefined;
  if (run) return targetOf(run, currentAgents(run), true);
  const agent = /^#?\d+$/.test(id) ? findAgent(Number(id.replace('#', ''))) : undefined;
  if (agent) return targetOf(readRun(agent.run) ?? mustReadRun(agent.run), [agent], false);
  throw new MuError('not-found', `There is no agent or run "${showId(oneLine(id, 40))}"; \`mu ls --all\` lists them.`);
}

/** For what only one agent can take. A run will do if only one of its agents `fits`. */
export function findOneAgent(id: string, fits: (agent: AgentRecord) => boolean = () => true): AgentRecord {
  const { agents } = findTarget(id);
  const [agent, ...others] = agents.length === 1 ? agents : agents.filter(fits);
  if (agent && others.length === 0) return agent;
  throw new MuError('usage', `${id} has the agents ${agents.map((one) => one.id).join(', ')}; name one of them.`);
}

/** An omitted run is the caller's own, else the newest in this repository. */
export function findRunId(id: string | undefined): string {
  const caller = callingAgent();
  if (caller?.id !== undefined && (id ?? caller.run) === caller.run) return caller.run;
  if (id !== undefined) return findTarget(id).run.id;
  const recent = (count: number): RunRecord[] => recentRunsOf(projectRoot(process.cwd()), count);
  const [newest] = recent(1);
  // The landing of a run with --land is part of that run.
  const started =
    newest?.kind === 'landing' && recent(recentAgents).find((run) => landingAfter(run)?.run === newest.id);
  if (newest) return (started || newest).id;
  throw new MuError('not-found', 'This repository has no run yet; start one with `mu delegate` or `mu hive`.');
}

/** A repository's live agents and its most recent ones, oldest first. */
export function listAgents(project: string): AgentRecord[] {
  const recent = recentRunsOf(project, recentAgents).map(({ id }) => id);
  const runs = new Set([...recent, ...liveRunIds().filter((id) => readRun(id)?.project === project)]);
  const agents = [...runs].flatMap(agentsOf).sort((a, b) => a.id - b.id);
  return agents.filter((agent, index) => !isFinished(agent) || agent.retained || index >= agents.length - recentAgents);
}

export function listAllAgents(): AgentRecord[] {
  return allRunIds()
    .flatMap(agentsOf)
    .sort((a, b) => a.id - b.id);
}

export const agentsWithPatches = ({ agents }: Target): AgentRecord[] => latestOf(agents).filter(({ patch }) => patch);
