// Reads from the files what the envelopes for a primary agent are made of.

import { type AgentRecord, isBee } from '../../store/agent.ts';
import { agentsOf, readReport } from '../../store/agents.ts';
import { Board } from '../../store/board.ts';
import { agentPaths } from '../../store/paths.ts';
import { readAnswer } from '../../store/plans.ts';
import { readReview } from '../../store/review.ts';
import { transcriptReader } from '../../store/transcript.ts';
import type { Result } from '../../workflows/chat.ts';
import { activityOf, heldResult, hiveResult, reviewResult, subagentResult } from '../../workflows/envelopes.ts';
import { isQueued } from '../../workflows/workflow.ts';
import { readDiffUpTo } from '../../workspace/patch/patch-files.ts';
import { findSharers } from '../../workspace/result/in-place.ts';
import { isPatchApplied } from '../../workspace/result/status.ts';

const diffBytes = 24_000;
const transcriptBytes = 2 << 20;

/** What the agent did after `since` and up to `until`, in its latest stretch of work. */
export function activityBetween(agent: AgentRecord, since: number, until = Number.POSITIVE_INFINITY): string {
  const began = agent.activeSince ?? agent.stretches.at(-1)?.[0] ?? 0;
  const entries = [...transcriptReader(agent, transcriptBytes).read()];
  return activityOf(entries.filter(({ at }) => at >= began && at > since && at <= until));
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
      sharers: inPlace ? 1 + findSharers(agent).length : 1,
    });
  }
  if (run.kind === 'review') return reviewResult(run, readReview(run.id));
  const agents = agentsOf(run.id);
  if (run.kind !== 'hive') return heldResult(run, agents.filter(isQueued).length);
  const bees = agents.filter(isBee).map((bee): [AgentRecord, string | null] => [bee, readReport(bee)]);
  return hiveResult(run, readAnswer(run.id)?.answer ?? '', Board.read(run.id), bees);
}
