import type { AgentRecord } from '../../store/agent.ts';
import { readReport, readSpec } from '../../store/agents.ts';
import { unlessDamaged } from '../../util/files.ts';
import { undecorate } from '../../util/marked-lines.ts';
import { oneLine, plain } from '../../util/plain.ts';

/** The last `COMMIT: subject` of a report, with the lines below it as the body. */
export function parseCommitMessage(report: string): string | undefined {
  const lines = plain(report).split('\n');
  const subjectOf = (line: string): string | undefined => /^commit ?:\s*(\S.*)$/i.exec(undecorate(line))?.[1];
  // A line such as `Commit: 4f2a9c1` only mentions one.
  const index = lines.findLastIndex((line) => !/^(`?[\da-f]{7,64}\b|none\b|$)/i.test(subjectOf(line) ?? ''));
  if (index < 0) return undefined;
  const below = lines.slice(index + 1);
  const end = below.findIndex((line) => /^\s*```/.test(line) || /^question ?:/i.test(undecorate(line)));
  const body = below.slice(0, end < 0 ? undefined : end).join('\n');
  const subject = subjectOf(lines[index] ?? '')?.replace(/^`([^`]*)`$/, '$1');
  return `${subject}\n\n${body.trim()}`.trim();
}

/** The agent's own message for its patch, or else its task. */
export function commitMessageOf(agent: AgentRecord): string {
  const report = readReport(agent) ?? '';
  // A later report is no part of an earlier message's body.
  const own = [report.slice(agent.earlierReport), report.slice(0, agent.earlierReport)].map(parseCommitMessage);
  return own.find(Boolean) ?? messageFromTask(unlessDamaged(() => readSpec(agent).focus) ?? agent.label);
}

export function messageFromTask(task: string): string {
  const subject = oneLine(task.split('\n')[0] ?? '', 72);
  return subject === task.trim() ? subject : `${subject}\n\n${task}`;
}
