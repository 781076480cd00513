import type { AgentSpec } from '../store/agent.ts';
import { envelope } from '../util/envelope.ts';
import { oneLine, paragraphs } from '../util/plain.ts';
import type { PatchFile } from '../workspace/patch/patch-files.ts';
import type { Background } from './request.ts';

const filesListed = 100;

function list(heading: string, items: string[]): string {
  return items.length === 0 ? '' : `${heading}\n${items.map((item) => `- ${item}`).join('\n')}`;
}

export const debriefRequest =
  'Close your report with a debrief: what you verified, what you did not, what was odd, and what should come next.';

export function fileList(files: PatchFile[]): string {
  const line = ({ path, added, removed }: PatchFile): string =>
    `${oneLine(path, 400)} ${added === null ? '(binary)' : `+${added} -${removed}`}`;
  const more = files.length > filesListed ? [`… and ${files.length - filesListed} more files`] : [];
  return [...files.slice(0, filesListed).map(line), ...more].join('\n');
}

/** An ACP backend gets its role by its own means. A command has only this file. */
export function composeBrief(spec: AgentSpec, background: Background, lessons: string[], task: string): string {
  const root = spec.isolation === 'worktree' && spec.repository?.root;
  const namesRoot =
    root && [task, ...background.context.map(({ text }) => text)].some((text) => text.includes(`${root}/`));
  const brief = paragraphs(
    spec.backend.kind === 'exec' && spec.role.prompt.trim(),
    list("The user's constraints, which hold whatever the task says:", background.constraints),
    list('Lessons from earlier work in this repository:', lessons),
    ...background.context.map(({ name, text }) => envelope('context', { name }, text)),
    task,
    namesRoot && `You work in a copy of ${root}. For a path below that folder, use the same path in your copy.`,
    spec.check !== null &&
      spec.backend.kind === 'acp' &&
      `${spec.checkNeedsPatch ? 'If you change files, your' : 'Your'} work is done when this command passes: ${spec.check}`,
  );
  return `${brief}\n`;
}
