// An agent may start from the files of other agents. Its patch then holds theirs too.
import type { AgentRecord } from '../../store/agent.ts';
import { agentsOf, readAgent } from '../../store/agents.ts';
import { mergeTrees } from '../patch/trees.ts';
import { toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';

const buildsOn = ({ chain }: AgentRecord, { id }: AgentRecord): boolean => chain?.includes(id) ?? false;

/** The agents that it started from, directly or not, oldest first. */
export function ancestorsOf({ run, chain }: AgentRecord): AgentRecord[] {
  return (chain ?? []).flatMap((id) => readAgent({ run, id }) ?? []);
}

export function descendantsOf(agent: AgentRecord): AgentRecord[] {
  return agent.chain === null ? [] : agentsOf(agent.run).filter((other) => buildsOn(other, agent));
}

/** The ids of its ancestors, itself and its descendants; none if it stands alone. */
export function lineageOf(agent: AgentRecord): number[] {
  return agent.chain === null ? [] : [...agent.chain, agent.id, ...descendantsOf(agent).map(({ id }) => id)];
}

/** Those of the agents whose files no other of them has built on. Their patches hold all the rest. */
export function latestOf(agents: AgentRecord[]): AgentRecord[] {
  const saved = agents.filter(({ to }) => to);
  const builtOn = new Set(saved.flatMap(({ chain }) => chain ?? []));
  return saved.filter(({ id }) => !builtOn.has(id));
}

/** The merged files of the agents that this one starts from, and the tree from which their patches start. */
export async function inheritedFiles(
  ws: Workspace,
  agent: AgentRecord,
): Promise<{ from: string; tree: string; conflicts: string[] } | undefined> {
  const parents = latestOf(ancestorsOf(agent).filter(({ worktree }) => worktree));
  const from = parents[0]?.from;
  if (!from) return undefined;
  const { tree, conflicts } = await mergeTrees(
    ws,
    from,
    parents.flatMap(({ to }) => to ?? []),
  );
  return { from, tree, conflicts: conflicts.map(toText) };
}
