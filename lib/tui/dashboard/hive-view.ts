import type { Board } from '../../store/board.ts';
import { counted, lastLine, oneLine } from '../../util/plain.ts';
import { modelText } from '../widgets/agent-text.ts';
import { boardLine } from '../widgets/board-text.ts';
import { fit, rule, widthOf, wrap } from '../widgets/cells.ts';
import { hiveMap, mapLegend } from '../widgets/hive-map.ts';
import { stateSign } from '../widgets/state-sign.ts';
import { dotted, type Paint } from '../widgets/style.ts';
import type { Traffic } from '../widgets/traffic.ts';

function beeRows({ members }: Traffic, now: number, paint: Paint): string[] {
  const bees = members.flatMap(({ agent }) => agent ?? []);
  const cells = bees.map((bee) => [oneLine(bee.label, 16), oneLine(bee.role, 16), oneLine(modelText(bee), 24)]);
  const padded = (row: number, column: number): string =>
    fit(cells[row]?.[column] ?? '', Math.max(...cells.map((texts) => widthOf(texts[column] ?? ''))));
  return bees.map((bee, row) => {
    const words = bee.question ? paint('yellow', `asks: ${oneLine(bee.question.title)}`) : lastLine(bee.recent);
    const sign = stateSign(bee, now, paint);
    return `${sign} ${paint('bold', padded(row, 0))}  ${paint('dim', `${padded(row, 1)}  ${padded(row, 2)}`)}  ${words}`;
  });
}

/** The board's last rows, or those `skipped` notes earlier. */
function boardRows(board: Board, skipped: number, width: number, height: number, paint: Paint): string[] {
  const end = board.notes.length - skipped;
  const notes = board.notes.slice(Math.max(0, end - height), end);
  const rows = notes.flatMap((note) =>
    wrap(boardLine(board, { ...note, text: oneLine(note.text, 3 * width) }, paint), width - 3).map((row, index) =>
      index > 0 ? `   ${row}` : row,
    ),
  );
  return rows.slice(Math.max(0, rows.length - height));
}

interface Hive {
  traffic: Traffic;
  board: Board;
  /** How many of the newest notes have been scrolled out of view. */
  skipped: number;
  /** Below the roster, the bees need no list of their own. */
  listsBees: boolean;
}

/** The bees, the map and the board. */
export function hiveView(hive: Hive, width: number, height: number, now: number, paint: Paint): string[] {
  const { traffic, board, skipped, listsBees } = hive;
  const gap = height >= 24 ? [''] : [];
  const bees = listsBees ? [...beeRows(traffic, now, paint).slice(0, Math.ceil(height / 3)), ...gap] : [];
  const free = height - bees.length - gap.length - 2;
  const map = hiveMap(traffic, width - 2, free - Math.min(3, free >> 2), now, paint).map((row) => `  ${row}`);
  const open = board.disputes.filter(({ settled }) => !settled).length;
  const counts = dotted(counted(board.notes.length, 'note'), open > 0 && paint('red', counted(open, 'open dispute')));
  return [
    ...bees,
    rule(`${paint('bold', 'Map')}  ${mapLegend(paint)}`, width, paint),
    ...map,
    ...gap,
    rule(`${paint('bold', 'Board')}  ${counts}`, width, paint),
    ...boardRows(board, skipped, width, Math.max(0, free - map.length), paint),
  ];
}
