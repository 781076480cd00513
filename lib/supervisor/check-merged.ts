// Before an `--apply`: whether the patches still pass their checks once they are merged with the user's files.

import type { TreeCheck } from '../agent/check-tree.ts';
import { recipeFor } from '../agent/recipe.ts';
import { verdictOn } from '../agent/tree-verdict.ts';
import type { AgentRecord, AgentSpec } from '../store/agent.ts';
import { mustReadAgent, readSpec } from '../store/agents.ts';
import { type AgentRef, agentPaths, home } from '../store/paths.ts';
import { mustReadRun } from '../store/runs.ts';
import type { Environment } from '../util/environment.ts';
import { readApplied } from '../workspace/patch/patch-files.ts';
import { Stack } from '../workspace/patch/stack.ts';
import { latestOf, withForebears } from '../workspace/result/lineage.ts';
import { isPatchApplied } from '../workspace/result/status.ts';
import { takeSnapshot } from '../workspace/snapshot/snapshot.ts';

export interface MergedCheck {
  /** Of one run, in the order in which they are to be applied. */
  agents: AgentRef[];
  env: Environment;
}

type Failure = { command: string; output: string };
export type Breakage = { id: number } & Failure;

async function runCheck(
  { check: command, timeoutMs }: AgentSpec,
  on: Omit<TreeCheck, 'command'>,
): Promise<Failure | null> {
  if (command === null) return null;
  const { exitCode, output } = await verdictOn({ ...on, command }, timeoutMs);
  return exitCode === 0 ? null : { command, output };
}

const idsBefore = (agent: AgentRecord): number[] =>
  withForebears(agent).flatMap(({ id }) => (id === agent.id ? [] : id));

/** The first patch that turns the files red. Those after a conflict are not looked at, since the apply stops there. */
export async function findBreakage({ agents: refs, env }: MergedCheck, signal: AbortSignal): Promise<Breakage | null> {
  const agents = refs.map(mustReadAgent);
  const run = mustReadRun(agents[0]?.run ?? '');
  if (!run.repository) return null;
  const ws = { repository: run.repository, home: home(), env };
  const snapshot = await takeSnapshot(ws);
  const family = agents.flatMap(withForebears);
  const layers = family.map((agent) => {
    const folder = agentPaths(agent).patch;
    return { id: agent.id, needs: idsBefore(agent), folder, applied: readApplied(folder)?.patch };
  });
  const stack = new Stack(ws, snapshot.tree, layers);
  const inTree = new Set(family.filter(isPatchApplied).map(({ id }) => id));
  const trees = [snapshot.tree];
  for (const agent of agents) {
    const { tree, conflicts } = await stack.merge(trees.at(-1) as string, agent.id, inTree);
    if (conflicts.length > 0) break;
    trees.push(tree);
    for (const { id } of withForebears(agent)) inTree.add(id);
  }

  const known = new Map<string, Promise<Failure | null>>();
  const failureOn = (tree: string, author: AgentRecord): Promise<Failure | null> => {
    const spec = readSpec(author);
    const key = JSON.stringify([tree, spec.check, spec.cwd]);
    const recipe = recipeFor(run, spec, { env, backendEnv: {} });
    if (!known.has(key)) known.set(key, runCheck(spec, { recipe, snapshot, tree, signal }));
    return known.get(key) as Promise<Failure | null>;
  };
  /** A check of the first `count` patches that fails with them, unless the user's own edits have made it fail. */
  const failureWith = async (count: number): Promise<Failure | null> => {
    const tips = latestOf(agents.slice(0, count));
    // On the files that it started from, one agent's work is what its own check saw.
    if (tips.length === 1 && snapshot.tree === (tips[0]?.base ?? run.snapshot)?.tree) return null;
    for (const author of tips.filter(({ check }) => check && check.tree !== trees[count])) {
      const failure = await failureOn(trees[count] as string, author);
      if (!failure) continue;
      const isRedAlready = await failureOn(snapshot.tree, author);
      if (!isRedAlready || (await failureOn((await stack.treesOf(author.id)).from, author))) return failure;
    }
    return null;
  };
  if (!(await failureWith(trees.length - 1))) return null;
  for (const [index, { id }] of agents.slice(0, trees.length - 1).entries()) {
    const failure = await failureWith(index + 1);
    if (failure) return { id, ...failure };
  }
  return null;
}
