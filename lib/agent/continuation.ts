// What an agent is told when a new process takes up its work.

import { presetOf } from '../backends/preset.ts';
import type { AgentRecord } from '../store/agent.ts';
import { readBrief, readNextPrompt, readReport } from '../store/agents.ts';
import { agentPaths } from '../store/paths.ts';
import { transcriptReader } from '../store/transcript.ts';
import { envelope } from '../util/envelope.ts';
import { paragraphs } from '../util/plain.ts';
import { readDiffUpTo } from '../workspace/patch/patch-files.ts';
import type { Workplace } from './place/workplace.ts';
import { recap } from './prompts.ts';

const diffBytes = 60_000;
const reportLength = 30_000;

/** A backend whose sessions stay in their first folder would run commands in what is by now another agent's worktree. */
export function canReopen({ next, backend, sessionCwd }: AgentRecord, { seen }: Workplace): boolean {
  const isStranded = next !== null && sessionCwd !== seen.cwd && presetOf(backend)?.sessionsStay;
  return !next?.needsNewSession && !isStranded;
}

export const hasBegun = (agent: AgentRecord): boolean =>
  [...transcriptReader(agent, 1 << 20).read()].some(({ type }) => type === 'text' || type === 'tool');

function goOn({ next, check }: AgentRecord): string {
  return paragraphs(
    `Your work was cut short. ${next?.cause ?? ''}`.trim(),
    check?.exitCode ? envelope('check_output', { command: check.command }, check.output ?? '') : '',
    'Your edits are still there. Go on with your task from where you were, and end with your whole report.',
  );
}

/** For a command, and for a session that has done nothing yet. */
export function firstTask(agent: AgentRecord): string {
  const brief = readBrief(agent);
  const more = !agent.command && agent.next && readNextPrompt(agent);
  return more ? `${brief}\n${more}` : brief;
}

/** The next task of an agent that knows its earlier work. */
export const nextTask = (agent: AgentRecord): string => readNextPrompt(agent) || goOn(agent);

export function aboutFiles(movedTo: string | null, isRebased: boolean): string {
  return paragraphs(
    movedTo && `Your files have moved to ${movedTo}; use no path from before.`,
    isRebased && "Your edits have been merged with the user's newer files, so read a file again before you change it.",
  );
}

/** What a new session needs in place of the conversation that it lacks. */
export async function handOverText(agent: AgentRecord): Promise<string> {
  const report = readReport(agent)?.slice(-reportLength);
  const diff = await readDiffUpTo(agentPaths(agent).patch, diffBytes).catch(() => undefined);
  return paragraphs(
    'You take over work that was begun in another session. This was its task:',
    readBrief(agent).trim(),
    recap(agent),
    report && envelope('context', { name: 'reports so far' }, report),
    diff?.text && envelope('context', { name: `${diff.whole ? '' : 'start of the '}diff so far` }, diff.text),
    'What to do now:',
  );
}
