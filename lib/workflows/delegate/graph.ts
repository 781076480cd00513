import type { AgentRecord } from '../../store/agent.ts';
import type { DelegationPlan } from './stored.ts';

type Edges = Map<AgentRecord, AgentRecord[]>;

function reachable(edges: Edges, start: AgentRecord): AgentRecord[] {
  const found = new Set(edges.get(start));
  // A set's iterator also visits what is added meanwhile.
  for (const agent of found) for (const next of edges.get(agent) ?? []) found.add(next);
  return [...found];
}

/** Which agents of a delegation need which. A retry gives a task a new agent, so the plan names parts and not ids. */
export class TaskGraph {
  /** In the order of their tasks. */
  readonly agents: AgentRecord[] = [];
  readonly #needs: Edges = new Map();
  readonly #dependents: Edges;
  readonly #heights = new Map<AgentRecord, number>();

  constructor({ tasks }: DelegationPlan, agents: AgentRecord[]) {
    const byPart = new Map(agents.map((agent) => [agent.part, agent]));
    this.#dependents = new Map(agents.map((agent) => [agent, []]));
    for (const { spec } of tasks) {
      const agent = byPart.get(spec.part);
      if (!agent) continue;
      const needs = spec.needs.flatMap((part) => byPart.get(part) ?? []);
      this.agents.push(agent);
      this.#needs.set(agent, needs);
      for (const need of needs) this.#dependents.get(need)?.push(agent);
    }
  }

  needsOf(agent: AgentRecord): AgentRecord[] {
    return this.#needs.get(agent) ?? [];
  }

  /** All that it needs, directly or not. */
  ancestorsOf(agent: AgentRecord): AgentRecord[] {
    return reachable(this.#needs, agent);
  }

  /** All that need it, directly or not. */
  descendantsOf(agent: AgentRecord): AgentRecord[] {
    return reachable(this.#dependents, agent);
  }

  /** The length of the longest line of tasks that wait for it. */
  heightOf(agent: AgentRecord): number {
    const height =
      this.#heights.get(agent) ??
      Math.max(0, ...(this.#dependents.get(agent) ?? []).map((dependent) => 1 + this.heightOf(dependent)));
    this.#heights.set(agent, height);
    return height;
  }
}
