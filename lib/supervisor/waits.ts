// Queued agents that cannot start yet: behind a limit, or for want of the environment that a dead supervisor had.

import { type AgentRecord, type AgentSpec, isQueued, primaryId } from '../store/agent.ts';
import type { RunRecord, Secrets } from '../store/run.ts';
import { canFailOver, modelName } from './failover.ts';

/** What is needed of a live run. */
interface Run {
  readonly record: RunRecord;
  readonly agents: Map<number, AgentRecord>;
  readonly runners: Map<number, unknown>;
  readonly host: { runs: Map<string, Run> };
  secrets: Secrets | undefined;
  stored(id: number): AgentRecord;
  write(agent: AgentRecord): void;
}

/** Until when each backend is left alone. A wait for a quota may take days, so it holds up only its own run. */
function pausesFor(run: Run, now: number): Map<string, number> {
  const pauses = new Map<string, number>();
  for (const other of run.host.runs.values())
    for (const { backend, resumesAt, waits, needsEnvironment } of other.agents.values()) {
      const concernsRun = other === run || (waits?.isBrief && !needsEnvironment);
      if (waits && concernsRun && resumesAt !== null && resumesAt > Math.max(now, pauses.get(backend) ?? 0))
        pauses.set(backend, resumesAt);
    }
  return pauses.size > 0 && canFailOver(run.record.settings.failover) ? new Map() : pauses;
}

/** Writes in each queued agent's record what it waits for. One that has met a limit itself keeps its own time. */
export function noteWaits(run: Run): void {
  const queued = [...run.agents.values()].filter((agent) => isQueued(agent) && !run.runners.has(agent.id));
  if (queued.length === 0) return;
  run.secrets ??= run.host.runs.get(run.record.parent ?? '')?.secrets;
  const needsEnvironment = !run.secrets;
  const pauses = pausesFor(run, Date.now());
  for (const agent of queued) {
    const resumesAt = agent.waits || agent.id === primaryId ? agent.resumesAt : (pauses.get(agent.backend) ?? null);
    const isNews = resumesAt !== agent.resumesAt || needsEnvironment !== agent.needsEnvironment;
    if (isNews && isQueued(run.stored(agent.id))) run.write({ ...agent, resumesAt, needsEnvironment });
  }
}

/** The spec on the model of `--on-quota`, for an agent that is to go on there. */
export function handedOver({ record }: Run, agent: AgentRecord, spec: AgentSpec): AgentSpec | undefined {
  const { onQuota } = record.settings;
  if (!agent.waits?.handsOver || typeof onQuota !== 'object') return undefined;
  const notice = `${modelName(spec)} was at its limit, so ${modelName(onQuota)} took over.`;
  return { ...spec, ...onQuota, preferredModel: null, notice };
}
