// Hands a finished agent to a person. A runner holds its files meanwhile, so they are saved however that ends.

import { presetOf } from '../backends/preset.ts';
import { type AgentRecord, isFinished, type TakenOver } from '../store/agent.ts';
import { linkRunner } from '../store/agents.ts';
import { markLive } from '../store/folders.ts';
import type { Secrets } from '../store/run.ts';
import { MuError } from '../util/errors.ts';
import { findCheckout } from './launch.ts';
import type { LiveRun } from './live-run.ts';
import { letGo, requireContinuable } from './resume.ts';
import type { Supervisor } from './supervisor.ts';

/** What a stopped agent may take, beyond its grace time, to save its work. */
const savingMs = 120_000;

function whyNot(run: LiveRun, agent: AgentRecord, by: TakenOver): string | undefined {
  const { id, isolation, command, backend, session } = agent;
  if (isolation === 'shared')
    return 'worked in your own files, so there is nothing to take over; `mu resume` continues it';
  if (!findCheckout(run)) return `worked on ${run.record.project}, which has been moved or removed`;
  if (by === 'shell')
    return isFinished(agent) ? undefined : `is still ${agent.state}; \`mu wait ${id}\` or \`mu stop ${id}\` first`;
  const instead = `\`mu shell ${id}\` opens its files`;
  if (command || !presetOf(backend)?.open) return `ran on ${backend}, which has no program to open; ${instead}`;
  return session === null ? `has no conversation yet; ${instead} once it has finished` : undefined;
}

function requireTakeable(run: LiveRun, id: number, by: TakenOver): AgentRecord {
  const agent = run.agents.get(id) ?? run.stored(id);
  const why = whyNot(run, agent, by);
  if (why) throw new MuError('failure', `Agent ${id} ${why}.`);
  requireContinuable(run, agent);
  return agent;
}

/** Stops a working agent, unless it could not be opened afterwards. */
export async function stopToOpen(run: LiveRun, id: number): Promise<void> {
  const agent = requireTakeable(run, id, 'open');
  if (!isFinished(agent)) run.end(agent, { state: 'cancelled', reason: 'stopped', detail: 'You took it over.' });
  await run.when(() => isFinished(run.agents.get(id) ?? agent), run.record.settings.graceMs + savingMs);
}

/** Gives the name of the runner, which waits for the person's `enter`. */
export async function takeOver(
  supervisor: Supervisor,
  opened: LiveRun,
  { id, by, secrets }: { id: number; by: TakenOver; secrets: Secrets },
): Promise<string> {
  const requireIdle = (run: LiveRun): AgentRecord => {
    const agent = requireTakeable(run, id, by);
    if (isFinished(agent)) return agent;
    throw new MuError('failure', `Agent ${id} is still ${agent.state}; \`mu kill ${id}\` ends it at once.`);
  };
  requireIdle(opened);
  await letGo(opened, id);
  // With its last runner gone, the supervisor may have let the run go.
  const run = supervisor.open(opened.record.id);
  const agent = requireIdle(run);
  const { check, from, to, cwd, sessionCwd } = agent;
  markLive(agent.run);
  const runner = supervisor.runners.spawn();
  try {
    linkRunner(agent, runner.name);
    run.write({
      ...agent,
      takenOver: by,
      runner: runner.name,
      pid: runner.pid,
      checked: from !== null,
      sessionCwd: sessionCwd ?? cwd,
      // An older record does not say which tree its check ran on.
      check: check && { ...check, tree: check.tree ?? to },
    });
    run.runners.set(id, runner);
    await runner.call('takeOver', { agent: { run: agent.run, id }, secrets });
  } catch (error) {
    await supervisor.runners.dismiss(runner);
    throw error;
  }
  return runner.name;
}
