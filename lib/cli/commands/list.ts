import { viewAgent, viewWithReport } from '../../client/results.ts';
import { settle } from '../../client/supervisor.ts';
import { findTarget, listAgents, listAllAgents } from '../../client/targets.ts';
import { listing } from '../../ui/agent-tables.ts';
import { describeAgent } from '../../ui/agent-text.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit, paint, remark } from '../output.ts';

export async function ls(_: string[], options: CommonOptions & { all?: boolean }): Promise<void> {
  await settle();
  const agents = (options.all ? listAllAgents() : listAgents(projectRoot(process.cwd()))).map(viewAgent);
  if (agents.length > 0) emit(options, agents, () => listing(agents, paint));
  else if (!options.json) remark('No agents yet; `mu delegate "TASK"` starts one.');
}

export async function show(ids: string[], options: CommonOptions): Promise<void> {
  await settle();
  const agents = ids.flatMap((id) => findTarget(id).agents).map(viewWithReport);
  emit(options, agents, () => agents.map((agent) => describeAgent(agent, paint)).join('\n\n'));
}
