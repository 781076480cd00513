import type { ApplyRequest } from '../../client/apply.ts';
import { type Application, applyWork } from '../../client/apply.ts';
import { settle } from '../../client/supervisor.ts';
import { findTarget, type Target } from '../../client/targets.ts';
import { MuError } from '../../os/errors.ts';
import { isInside } from '../../os/files.ts';
import { isFinished } from '../../store/agent.ts';
import { showId } from '../../text/ids.ts';
import { counted } from '../../text/plain.ts';
import { pathText } from '../../ui/agent-text.ts';
import { type CommonOptions, emit, remark } from '../output.ts';

function applicationText(application: Application, undo = false): string {
  const { outcome, dryRun, root, files, conflicts, branch, commit } = application;
  const id = showId(application.id);
  const what = `${counted(files.length, 'file')}${root && !isInside(root, process.cwd()) ? ` in ${pathText(root)}` : ''}`;
  const marked = `conflict markers in:\n${conflicts.map((path) => `  ${pathText(path)}`).join('\n')}`;
  const undoLine = `To take it out again: mu apply ${id} --undo`;
  switch (outcome) {
    case 'applied':
      return dryRun ? `Patch ${id} would apply cleanly to ${what}.` : `Applied patch ${id} to ${what}.\n${undoLine}`;
    case 'marked':
      return dryRun
        ? `Patch ${id} would leave ${marked}`
        : `Applied patch ${id} to ${what}, with ${marked}\n${undoLine}`;
    case 'undone':
      return dryRun ? `Patch ${id} would come out of ${what} cleanly.` : `Took patch ${id} out of ${what}.`;
    case 'branched':
      return dryRun
        ? `Patch ${id} would go on ${branch} cleanly.`
        : `Committed patch ${id} to the new branch ${branch} as ${commit?.slice(0, 12)}: ${what}.`;
    case 'already':
      return `Patch ${id} is ${undo ? 'not' : 'already'} applied; nothing was changed.`;
    case 'empty':
      return `Agent ${id} has no patch; nothing was changed.`;
    case 'in-place':
      return `Agent ${id} edited in place, so its changes are already in your files.`;
  }
}

/** For `--apply`. What was applied before a conflict is told at once, since the error takes the place of the result. */
export async function applyAndTell(target: Target): Promise<string[]> {
  const told: string[] = [];
  try {
    const completed = { ...target, agents: target.agents.filter(({ state }) => state === 'completed') };
    for await (const one of applyWork(completed)) if (one.outcome === 'applied') told.push(applicationText(one));
    return told;
  } catch (error) {
    told.forEach(remark);
    throw error;
  }
}

export async function apply([id = '']: string[], options: CommonOptions & ApplyRequest): Promise<number> {
  await settle();
  const target = findTarget(id);
  let last: Application | undefined;
  for await (const application of applyWork(target, options)) {
    last = application;
    emit(options, [application], () => applicationText(application, options.undo));
  }
  const left =
    target.whole && !options.undo ? target.agents.filter(({ state, patch }) => patch && state !== 'completed') : [];
  const working = target.agents.filter((agent) => !isFinished(agent));
  if (!last) throw new MuError('failure', `${id} has no completed agent with a patch to take; see \`mu show ${id}\`.`);
  for (const agent of new Set([...left, ...working])) remark(`Agent ${agent.id} is ${agent.state}, and was left out.`);
  return last.outcome === 'marked' ? 5 : 0;
}
