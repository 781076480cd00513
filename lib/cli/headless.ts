// `mu -p`: one user turn, and all the turns that its sub-agents' reports cause.

import type { ChatClient } from '../api/chat.ts';
import { viewWithReport } from '../api/results.ts';
import type { Target } from '../api/targets.ts';
import { isFinished } from '../store/agent.ts';
import { mustReadAgent, readReport } from '../store/agents.ts';
import { primaryOf } from '../store/paths.ts';
import { mustReadRun } from '../store/runs.ts';
import { transcriptReader } from '../store/transcript.ts';
import { followChat } from '../tui/chat/follow.ts';
import { subagentLine } from '../tui/widgets/agent-text.ts';
import { describeReview } from '../tui/widgets/review-text.ts';
import { unpainted } from '../tui/widgets/style.ts';
import { oneLine, plain } from '../util/plain.ts';
import { chatOf, readFamily } from '../workflows/chat/stored.ts';
import { readReview } from '../workflows/review/stored.ts';
import { interrupted } from './outcome.ts';
import { print, remark, toJson } from './output.ts';
import { Progress } from './progress.ts';

export type OutputFormat = 'text' | 'json' | 'stream-json';

interface Presentation {
  format: OutputFormat;
  panes: boolean;
}

function printResult(run: string, format: OutputFormat, since: number): number {
  const primary = mustReadAgent(primaryOf(run));
  const { state, reason, detail, usage, denied, notices } = primary;
  const result = readReport(primary);
  const chat = mustReadRun(run);
  const family = readFamily(chat);
  const all = family.flatMap(({ agents }) => agents);
  const reviews = family.flatMap(({ run }) =>
    run.kind === 'review' && run.createdAt >= since ? readReview(run.id) : [],
  );
  const missed = chatOf(chat)?.unreviewed;
  const unreviewed = missed && missed.at >= since ? missed.text : null;
  const subagents = all.filter(({ finishedAt }) => (finishedAt ?? since) >= since).map(viewWithReport);
  if (format === 'text') print(plain(result ?? ''));
  else
    print(
      toJson({ type: 'result', run, result, state, reason, detail, usage, denied, subagents, reviews, unreviewed }),
    );
  for (const review of reviews) remark(`Review ${review.run}:\n${describeReview(review, unpainted)}`);
  if (unreviewed) remark(unreviewed);
  for (const line of [...notices, ...denied.map((title) => `Denied: ${oneLine(title)}`)]) remark(line);
  if (state !== 'completed')
    remark(`mu: The primary agent ${state === 'failed' ? 'failed' : 'was cancelled'}. ${detail ?? ''}`.trim());
  return state === 'completed' ? 0 : 1;
}

async function followUntilIdle(
  run: string,
  { format, panes }: Presentation,
  since: number,
  printNewEntries: () => void,
  done: AbortController,
): Promise<void> {
  const targets: Target[] = [];
  const progress = new Progress(targets);
  await followChat(run, {
    since,
    panes,
    signal: done.signal,
    onChange(runs, milestones) {
      printNewEntries();
      const agents = runs.flatMap((one) => one.agents);
      const chat = runs.find((one) => one.run.id === run)?.run ?? mustReadRun(run);
      for (const { agent, kind } of milestones.filter((milestone) => 'agent' in milestone))
        if (format === 'stream-json') print(toJson({ type: 'subagent', ...agent }));
        else progress.say([subagentLine(agent, kind, unpainted)]);
      targets[0] = {
        run: chat,
        agents: [mustReadAgent(primaryOf(run)), ...agents.filter((agent) => !isFinished(agent))],
        whole: true,
      };
      progress.update([]);
      if (chat.phase === 'idle' || chat.finishedAt !== null) done.abort();
    },
  }).finally(() => progress.close());
}

export async function runHeadless(
  open: () => Promise<ChatClient>,
  prompt: string,
  presentation: Presentation,
): Promise<number> {
  const { format } = presentation;
  const since = Date.now();
  const done = new AbortController();
  process.once('SIGINT', () => done.abort('interrupt'));
  const client = await open();
  const transcript = transcriptReader(primaryOf(client.run));
  const printNewEntries = (): void => {
    const entries = format === 'stream-json' ? [...transcript.read()].filter(({ at }) => at >= since) : [];
    print(entries.map((entry) => toJson({ ...entry, at: new Date(entry.at).toISOString() })));
  };
  try {
    if (!done.signal.aborted) await client.say(prompt);
    await followUntilIdle(client.run, presentation, since, printNewEntries, done);
  } finally {
    await client.quit();
  }
  printNewEntries();
  const exitCode = printResult(client.run, format, since);
  return done.signal.reason === 'interrupt' ? interrupted : exitCode;
}
