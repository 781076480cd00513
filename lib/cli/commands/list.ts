import { viewAgent, viewWithReport } from '../../client/results.ts';
import { settle } from '../../client/supervisor.ts';
import { currentAgents, findTarget, listAgents, listAllAgents } from '../../client/targets.ts';
import { liveRunIds, readRun } from '../../store/runs.ts';
import { listing } from '../../ui/agent-tables.ts';
import { describeAgent, stateCounts, stateTones } from '../../ui/agent-text.ts';
import { unpainted } from '../../ui/style.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit, paint, remark } from '../output.ts';

/** A status bar belongs to no repository, so this counts the agents of every unfinished run. */
function summarise(options: CommonOptions): void {
  const runs = liveRunIds().flatMap((id) => readRun(id) ?? []);
  const agents = runs.filter(({ finishedAt }) => finishedAt === null).flatMap(currentAgents);
  const counts = Object.keys(stateTones).map((name) => [name, agents.filter(({ state }) => state === name).length]);
  emit(options, [Object.fromEntries(counts)], () => `mu: ${stateCounts(agents, unpainted) || 'idle'}`);
}

export async function ls(_: string[], options: CommonOptions & { all?: boolean; summary?: boolean }): Promise<void> {
  await settle();
  if (options.summary) return summarise(options);
  const agents = (options.all ? listAllAgents() : listAgents(projectRoot(process.cwd()))).map(viewAgent);
  if (agents.length > 0) emit(options, agents, () => listing(agents, paint));
  else if (!options.json) remark('No agents yet; `mu delegate "TASK"` starts one.');
}

export async function show(ids: string[], options: CommonOptions): Promise<void> {
  await settle();
  const agents = ids.flatMap((id) => findTarget(id).agents).map(viewWithReport);
  emit(options, agents, () => agents.map((agent) => describeAgent(agent, paint)).join('\n\n'));
}
