import { callingAgent } from '../../api/caller.ts';
import { viewAgent, viewWithReport } from '../../api/results.ts';
import { ensureRecovered } from '../../api/supervisor.ts';
import { currentAgents, findTarget, listAgents, listAllAgents, recentAgents } from '../../api/targets.ts';
import { isFinished } from '../../store/agent.ts';
import { liveRunIds, readRun } from '../../store/runs.ts';
import { listing } from '../../tui/widgets/agent-tables.ts';
import { describeAgent, stateCounts, stateTones } from '../../tui/widgets/agent-text.ts';
import { unpainted } from '../../tui/widgets/style.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit, paint, remark } from '../output.ts';

/** A status bar belongs to no repository, so this counts the agents of every unfinished run. */
function summarise(options: CommonOptions): void {
  const runs = liveRunIds().flatMap((id) => readRun(id) ?? []);
  // A chat is unfinished for as long as it is open, whether or not anything works for it.
  const atWork = runs
    .filter(({ finishedAt }) => finishedAt === null)
    .map(currentAgents)
    .filter((all) => !all.every(isFinished));
  const agents = atWork.flat();
  const counts = Object.keys(stateTones).map((name) => [name, agents.filter(({ state }) => state === name).length]);
  emit(options, [Object.fromEntries(counts)], () => `mu: ${stateCounts(agents, unpainted) || 'idle'}`);
}

export async function ls(_: string[], options: CommonOptions & { all?: boolean; summary?: boolean }): Promise<void> {
  await ensureRecovered();
  if (options.summary) return summarise(options);
  const agents = (options.all ? listAllAgents() : listAgents(projectRoot(process.cwd()))).map(viewAgent);
  const mayHaveMore = !options.all && !options.json && process.stdout.isTTY && agents.length >= recentAgents;
  const more = mayHaveMore ? [paint('dim', '`mu ls --all` also lists older agents.')] : [];
  if (agents.length > 0) emit(options, agents, () => [...listing(agents, paint), ...more]);
  else if (!options.json)
    remark(callingAgent() ? 'An agent is shown no others.' : 'No agents yet; `mu delegate "TASK"` starts one.');
}

export async function show(ids: string[], options: CommonOptions): Promise<void> {
  await ensureRecovered();
  const agents = ids.flatMap((id) => findTarget(id).agents).map(viewWithReport);
  if (agents.length === 0 && !options.json) {
    const isLanding = findTarget(ids[0] ?? '').run.kind === 'landing';
    const next = isLanding ? `\`mu wait ${ids[0]}\` prints what landed` : `\`mu log ${ids[0]}\` prints a chat`;
    remark(`${ids[0]} has no agent of its own; ${next}.`);
  }
  emit(options, agents, () => agents.map((agent) => describeAgent(agent, paint)).join('\n\n'));
}
