// Hands queued agents to runners.
import { recipeFor } from '../agent/recipe.ts';
import { type AgentRecord, type Outcome, queuedRecord } from '../store/agent.ts';
import { readBrief, readSpec, writeBrief, writeSpec } from '../store/agents.ts';
import { primaryId } from '../store/chat.ts';
import type { Secrets } from '../store/run.ts';
import type { Action } from '../workflows/workflow.ts';
import type { Host, LiveRun } from './live-run.ts';
import { failOver } from './routes.ts';

type Start = Extract<Action, { type: 'start' }>;

const orphaned: Outcome = {
  state: 'failed',
  reason: 'crashed',
  detail: 'The supervisor died before it started, and with it the environment to start it in.',
};

/** Gives false while there is no room for all of them. */
export function launch(run: LiveRun, host: Host, start: Start): boolean {
  const { secrets, record } = run;
  const needsRoom = secrets && !start.agents.includes(primaryId);
  if (needsRoom && !host.capacity.admit(start.agents.length, record.settings.maxAgents)) return false;
  for (const agent of start.agents.flatMap((id) => run.agents.get(id) ?? [])) {
    if (secrets) assign(run, host, agent, secrets, start);
    else run.end(agent, orphaned);
  }
  return true;
}

function assign(run: LiveRun, host: Host, agent: AgentRecord, secrets: Secrets, { chain, sequel }: Start): void {
  const { record } = run;
  // An attempt that failed further down has added it already.
  if (sequel && !readBrief(agent).endsWith(`${sequel}\n`)) writeBrief(agent, `${readBrief(agent)}\n${sequel}\n`);
  const planned = readSpec(agent);
  const moved = agent.id === primaryId ? undefined : failOver(planned, record.settings.failover);
  if (moved) writeSpec(agent, moved);
  const runner = host.runnerFor(recipeFor(record, moved ?? planned, secrets));
  try {
    run.write({
      ...(moved ? queuedRecord(agent.run, agent.id, moved) : agent),
      state: 'starting',
      runner: runner.name,
      pid: runner.pid,
      activeSince: Date.now(),
      chain: chain ?? null,
    });
  } catch (error) {
    void runner.release();
    throw error;
  }
  run.runners.set(agent.id, runner);
  runner.expectWork(true);
  runner.call('assign', { agent: { run: record.id, id: agent.id }, secrets }).catch(() => runner.release());
}
