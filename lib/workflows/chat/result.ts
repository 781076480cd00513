// A sub-agent's work, for the primary agent.
import type { AgentRecord } from '../../store/agent.ts';
import { readReport } from '../../store/agents.ts';
import { agentPaths } from '../../store/paths.ts';
import { transcriptReader } from '../../store/transcript.ts';
import { formatDuration } from '../../util/duration.ts';
import { element, envelope } from '../../util/envelope.ts';
import { lackLines } from '../../util/lacks.ts';
import { oneLine, paragraphs } from '../../util/plain.ts';
import { readDiffUpTo } from '../../workspace/patch/patch-files.ts';
import { checkNotes } from '../../workspace/result/check-notes.ts';
import { findSharers } from '../../workspace/result/in-place.ts';
import { currentCheck, isPatchApplied } from '../../workspace/result/status.ts';
import { fileList } from '../brief.ts';
import { standingOf } from '../delegate/stored.ts';

function sandboxNotes(agent: AgentRecord): string[] {
  const lacks = lackLines(agent).join('\n');
  return [
    agent.openBecause ? `It was not sealed, because ${agent.openBecause}.` : '',
    lacks && `${lacks}\nOnly the user can grant these, by starting mu with the options shown.`,
  ];
}

const callsListed = 40;
const diffBytes = 24_000;
const transcriptBytes = 2 << 20;

/** An agent's tool calls, commands and refusals after `since` and up to `until`, in its latest stretch of work. */
export function activityBetween(agent: AgentRecord, since: number, until = Number.POSITIVE_INFINITY): string {
  const began = agent.activeSince ?? agent.stretches.at(-1)?.[0] ?? 0;
  const lines = new Map<string | number, string>();
  for (const [index, entry] of [...transcriptReader(agent, transcriptBytes).read()].entries()) {
    if (entry.at < began || entry.at <= since || entry.at > until) continue;
    if (entry.type === 'tool')
      lines.set(entry.id, `${oneLine(entry.title)}${entry.status === 'failed' ? ' (failed)' : ''}`);
    if (entry.type === 'command')
      lines.set(
        index,
        `${entry.purpose} ${oneLine(entry.command)}${entry.variant ? `, ${oneLine(entry.variant)}` : ''}: exit ${entry.exitCode}`,
      );
    if (entry.type === 'permission' && entry.answer === 'denied') lines.set(index, `denied: ${oneLine(entry.title)}`);
    if (entry.type === 'notice') lines.set(index, `notice: ${oneLine(entry.text, 400)}`);
  }
  const earlier = lines.size > callsListed ? [`(${lines.size - callsListed} earlier steps)`] : [];
  return [...earlier, ...[...lines.values()].slice(-callsListed)].join('\n') || '(no tool calls)';
}

async function describeChanges(agent: AgentRecord): Promise<string> {
  const { id, patch, isolation, from } = agent;
  const files = fileList(patch?.files ?? []);
  if (isolation === 'worktree') {
    const applied = isPatchApplied(agent);
    const isCandidate = standingOf(agent).winner !== null;
    const how = isCandidate
      ? `It is one of several candidates; run ${agent.run} reports which has won.`
      : `apply_patch_from with id ${id} applies it, or shows it with action "diff".`;
    const next = !applied && how;
    return envelope('patch', { applied }, patch ? paragraphs(files, patch.advice, next) : '(no changes)');
  }
  const say = (text: string): string => envelope('workspace_diff', {}, text);
  const sharers = 1 + findSharers(agent).length;
  if (sharers > 1) {
    return say(
      `omitted: ${sharers} subagents shared this workspace during the run. Inspect \`git diff\` to see their changes.`,
    );
  }
  if (from === null) return say('omitted: changes are tracked only for an editing agent in a git repository.');
  if (!patch) return say('(no changes)');
  const diff = await readDiffUpTo(agentPaths(agent).patch, diffBytes);
  if (diff.whole) return say(diff.text);
  return say(
    `${files}\n\nThe diff is too large to include: apply_patch_from with id ${id} and action "diff" prints it.`,
  );
}

/** Activity up to `since` has been reported as progress, and is not repeated. */
export async function describeSubagent(agent: AgentRecord, since: number): Promise<string> {
  const { id, label, backend, model, state, reason } = agent;
  const [start = 0, end = 0] = agent.stretches.at(-1) ?? [];
  const elapsed = formatDuration(end - start);
  const attributes = { id, label, agent: backend, model: model ?? 'default', outcome: state, elapsed, reason };
  const check = currentCheck(agent);
  const failedCheck = check?.exitCode ? `The check printed:\n${check.output}` : null;
  const notes = [
    ...(check ? checkNotes(check) : []),
    ...agent.workNotices,
    agent.needsAnswer && 'It needs an answer to its question: resume it with one, or ask the user.',
    ...sandboxNotes(agent),
  ];
  const parts = [
    envelope('report', {}, readReport(agent) ?? '(none)'),
    envelope('activity_summary', {}, paragraphs(activityBetween(agent, since), agent.detail, failedCheck, ...notes)),
    await describeChanges(agent),
  ];
  return element('subagent_result', attributes, parts.join('\n'));
}
