import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { ensureRecovered } from '../../api/supervisor.ts';
import { agentsWithPatches, findTarget } from '../../api/targets.ts';
import { isActive } from '../../store/agent.ts';
import { agentPaths } from '../../store/paths.ts';
import { fileLines, lineCounts, stateText } from '../../tui/widgets/agent-text.ts';
import { diffLine } from '../../tui/widgets/diff-text.ts';
import { showId } from '../../util/ids.ts';
import { LineSplitter } from '../../util/lines.ts';
import { counted, oneLine } from '../../util/plain.ts';
import { readDiff } from '../../workspace/patch/patch-files.ts';
import { requireSavedPatch } from '../../workspace/result/status.ts';
import { type CommonOptions, emit, paint, print, remark } from '../output.ts';

export async function diff([id = '']: string[], options: CommonOptions & { stat?: boolean }): Promise<void> {
  await ensureRecovered();
  const target = findTarget(id);
  target.agents.forEach(requireSavedPatch);
  const agents = agentsWithPatches(target);
  if (target.agents.some(isActive)) remark(`${id} is still at work; \`mu wait ${id}\` waits for its patch.`);
  else if (agents.length === 0)
    remark(`${id} has no patch${target.agents.some(({ dropped }) => dropped) ? ', since it was dropped' : ''}.`);
  for (const agent of target.whole ? agents.filter(({ state }) => state !== 'completed') : [])
    remark(`This includes the work of agent ${agent.id}, which \`mu apply ${id}\` leaves out: ${stateText(agent)}.`);
  for (const agent of agents) {
    const files = agent.patch?.files ?? [];
    const content = () => readDiff(agentPaths(agent).patch);
    if (options.stat || options.json) {
      const result = { id: agent.id, files, diff: options.stat ? undefined : await text(content()) };
      const heading = agents.length > 1 ? [paint('bold', `#${showId(agent.id)} ${oneLine(agent.label)}`)] : [];
      emit(options, [result], () => [
        ...heading,
        ...fileLines(files),
        `${counted(files.length, 'file')}, ${lineCounts(files)}`,
      ]);
    } else if (process.stdout.isTTY) {
      const lines = new LineSplitter();
      let inBinary = false;
      const isReadable = (line: string): boolean => {
        if (line.startsWith('diff --git ')) inBinary = false;
        const wasInBinary = inBinary;
        inBinary ||= line === 'GIT binary patch';
        return !wasInBinary;
      };
      for await (const chunk of content().setEncoding('utf8'))
        print(
          lines
            .push(chunk)
            .filter(isReadable)
            .map((line) => diffLine(line, paint)),
        );
    } else await pipeline(content(), process.stdout, { end: false });
  }
}
