// The reviewer who breaks a tie. It gets the patches, and nothing that could tell which model wrote one.
import { createWriteStream, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Role } from '../../config/roles/role.ts';
import { readReport } from '../../store/agents.ts';
import { agentPaths, runPaths } from '../../store/paths.ts';
import type { LiveRun } from '../../supervisor/live-run.ts';
import { envelope } from '../../util/envelope.ts';
import { paragraphs, shellQuote } from '../../util/plain.ts';
import { readDiff } from '../../workspace/patch/patch-files.ts';
import { composeBrief, fileList } from '../brief.ts';
import { judgeCandidates, type Tie } from './best.ts';
import type { DelegationPlan, DelegationRecord } from './stored.ts';

/** It may edit, since it has to apply each patch to run it. */
export const tieBreaker = (reviewer: Role): Role => ({
  ...reviewer,
  tools: [...new Set([...reviewer.tools, 'shell' as const, 'edit' as const])],
  readOnly: false,
  prompt:
    'You choose the best of several patches for one task. Correctness comes first, and then how much of the task a patch does, how well it fits the code around it, and how small it is. Prefer what you have run to what you have read. Your files are a copy that is thrown away.',
});

function taskFor({ task, candidates }: Tie, fileOf: (id: number) => string): string {
  return paragraphs(
    'Several candidates did this task:',
    envelope('context', { name: 'task' }, task.instructions),
    ...candidates.map(({ id, patch }) => envelope('patch', { id, file: fileOf(id) }, fileList(patch?.files ?? []))),
    task.spec.check !== null && `Each passes \`${task.spec.check}\`, so look for what that does not test.`,
    `You have the files that they started from. To run a candidate, go to the top of the repository and apply its patch, as in \`git apply ${shellQuote(fileOf(candidates[0]?.id ?? 0))}\`. Take it out with \`git apply -R\` before the next.`,
    `End with a line "BEST: ID", where ID is one of ${candidates.map(({ id }) => id).join(', ')}, and then say why in a sentence or two.`,
  );
}

export async function addTieBreakers(run: LiveRun<DelegationPlan, DelegationRecord>): Promise<void> {
  const { record, plan, own, subagents: agents } = run;
  const { packet } = runPaths(record.id);
  const fileOf = (id: number): string => join(packet, `${id}.patch`);
  if (!plan.tieBreaker) throw new Error('The run has no reviewer to break its tie.');
  mkdirSync(packet, { recursive: true });
  for (const tie of judgeCandidates({ run: record, plan, own, agents, reportOf: readReport }).ties) {
    for (const agent of tie.candidates)
      await pipeline(readDiff(agentPaths(agent).patch), createWriteStream(fileOf(agent.id)));
    const spec = { ...plan.tieBreaker, part: tie.part };
    run.add(spec, composeBrief(spec, plan.background, tie.task.lessons, taskFor(tie, fileOf)));
  }
}
