// Reads from the files what the envelopes for a primary agent are made of.

import { type AgentRecord, isBee } from '../../store/agent.ts';
import { agentsOf, readReport, readSpec } from '../../store/agents.ts';
import { Board } from '../../store/board.ts';
import { isPatchApplied } from '../../store/patches.ts';
import { agentPaths } from '../../store/paths.ts';
import { readReview } from '../../store/review.ts';
import type { RunRecord } from '../../store/run.ts';
import { liveRunIds, readResult, recentRunsOf } from '../../store/runs.ts';
import { transcriptReader } from '../../store/transcript.ts';
import { isInside } from '../../util/files.ts';
import type { Result } from '../../workflows/chat.ts';
import { activityOf, heldResult, hiveResult, reviewResult, subagentResult } from '../../workflows/envelopes.ts';
import type { HiveAnswer } from '../../workflows/hive.ts';
import { isQueued } from '../../workflows/workflow.ts';
import { readDiffUpTo } from '../../workspace/patch/patch-files.ts';

const diffBytes = 24_000;
const transcriptBytes = 2 << 20;

/** What the agent did after `since` and up to `until`, in its latest stretch of work. */
export function activityBetween(agent: AgentRecord, since: number, until = Number.POSITIVE_INFINITY): string {
  const began = agent.activeSince ?? agent.stretches.at(-1)?.[0] ?? 0;
  const entries = [...transcriptReader(agent, transcriptBytes).read()];
  return activityOf(entries.filter(({ at }) => at >= began && at > since && at <= until));
}

/** The editing agents, this one included, that worked in its directory during its latest stretch. */
function countSharers(run: RunRecord, agent: AgentRecord): number {
  const [start = 0, end = 0] = agent.stretches.at(-1) ?? [];
  const directoryOf = (one: AgentRecord): string => readSpec(one).repository?.root ?? one.cwd ?? '/';
  const own = directoryOf(agent);
  const overlaps = ({ stretches, activeSince }: AgentRecord): boolean =>
    (activeSince !== null && activeSince < end) || stretches.some(([from, to]) => from < end && to > start);
  const nested = (other: string): boolean => isInside(own, other) || isInside(other, own);
  const runs = new Set([run.id, ...liveRunIds(), ...recentRunsOf(run.project, 20).map(({ id }) => id)]);
  const others = [...runs].flatMap(agentsOf).filter((other) => other.id !== agent.id && other.isolation === 'shared');
  return (
    1 + others.filter((other) => overlaps(other) && !readSpec(other).role.readOnly && nested(directoryOf(other))).length
  );
}

/** Activity up to `since` has been told as progress, and is not repeated. */
export async function describeResult({ run, agent }: Result, since: number): Promise<string> {
  if (agent) {
    const inPlace = agent.isolation === 'shared';
    const diff = inPlace && agent.patch ? await readDiffUpTo(agentPaths(agent).patch, diffBytes) : undefined;
    return subagentResult({
      agent,
      report: readReport(agent),
      activity: activityBetween(agent, since),
      diff: diff?.whole ? diff.text : null,
      applied: isPatchApplied(agent),
      sharers: inPlace ? countSharers(run, agent) : 1,
    });
  }
  if (run.kind === 'review') return reviewResult(run, readReview(run.id));
  const agents = agentsOf(run.id);
  if (run.kind !== 'hive') return heldResult(run, agents.filter(isQueued).length);
  const bees = agents.filter(isBee).map((bee): [AgentRecord, string | null] => [bee, readReport(bee)]);
  return hiveResult(run, readResult<HiveAnswer>(run.id)?.answer ?? '', Board.read(run.id), bees);
}
