import { isApplied } from '../workspace/patch/patch-files.ts';
import type { AgentRecord } from './agent.ts';
import { agentIdsOf } from './agents.ts';
import { agentPaths } from './paths.ts';

/** The patch folders of all steps of the agent's chain, in order; none if it is in no chain. */
export function chainFolders({ run, chain }: AgentRecord): string[] {
  return chain === null ? [] : agentIdsOf(run).map((id) => agentPaths({ run, id }).patch);
}

/** What an agent did in place was never anywhere else. */
export function isPatchApplied(agent: AgentRecord): boolean {
  return agent.isolation === 'shared' || isApplied(agentPaths(agent).patch, chainFolders(agent));
}

export function hasUnappliedPatch(agent: AgentRecord): boolean {
  return agent.patch !== null && !isPatchApplied(agent);
}
