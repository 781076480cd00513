import { ensureRecovered } from '../../api/supervisor.ts';
import { findRunId, findTarget } from '../../api/targets.ts';
import { Board } from '../../store/board.ts';
import { boardLine } from '../../tui/widgets/board-text.ts';
import { wrap } from '../../tui/widgets/cells.ts';
import { hiveMap, mapLegend } from '../../tui/widgets/hive-map.ts';
import { hiveSvg } from '../../tui/widgets/hive-svg.ts';
import { trafficOf } from '../../tui/widgets/traffic.ts';
import { showId } from '../../util/ids.ts';
import { oneLine } from '../../util/plain.ts';
import { type CommonOptions, emit, paint } from '../output.ts';

/** A time so late that no arrow is still flashing. */
const longAfter = Number.MAX_SAFE_INTEGER;

export async function map([id]: string[], options: CommonOptions & { format?: 'text' | 'svg' }): Promise<void> {
  await ensureRecovered();
  const { run, agents } = findTarget(findRunId(id));
  const board = Board.read(run.id);
  const traffic = trafficOf(agents, board.notes);
  const { members, links } = traffic;
  const result = {
    run: run.id,
    members: members.map(({ name, agent }) => ({ name, agent: agent?.id ?? null })),
    links: links.map(({ from, to, kind, notes }) => ({
      from: members[from]?.name,
      to: members[to]?.name,
      kind,
      notes,
    })),
  };
  const title = `${showId(run.id)} ${oneLine(run.title)}`;
  const width = process.stdout.columns || 100;
  const text = (): string[] => [
    paint('bold', title),
    '',
    ...hiveMap(traffic, width, Number.POSITIVE_INFINITY, longAfter, paint),
    '',
    links.length > 0 ? mapLegend(paint) : 'No note has been sent.',
    ...(links.length > 0 ? [''] : []),
    ...board.notes
      .filter(({ to }) => to.length > 0)
      .flatMap((note) => wrap(boardLine(board, { ...note, text: oneLine(note.text) }, paint), width)),
  ];
  emit(options, [result], options.format === 'svg' ? () => hiveSvg(title, traffic, board) : text);
}
