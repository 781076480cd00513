import type { HiveResult } from '../../api/results.ts';
import type { NoteKind } from '../../judge/decisions.ts';
import type { Board, LedgerLine, Note } from '../../store/board.ts';
import { showId } from '../../util/ids.ts';
import { oneLine, plain } from '../../util/plain.ts';
import { headline } from './agent-text.ts';
import { dotted, indented, type Paint, type Tone, unpainted } from './style.ts';

const kindTones: Record<NoteKind, Tone> = {
  finding: 'green',
  dead_end: 'dim',
  decision: 'cyan',
  blocker: 'red',
  correction: 'yellow',
  dispute: 'red',
};

type ShownNote = Pick<Note, 'id' | 'from' | 'kind' | 'text' | 'replaces' | 'disputes' | 'settles'> & {
  supportedBy?: string[];
};

export function noteText(note: ShownNote, paint: Paint): string {
  const { id, from, kind, text, replaces, disputes, settles, supportedBy = [] } = note;
  const relation = settles
    ? ` settling #${settles.notes.join(' and #')}`
    : replaces !== null
      ? ` of #${replaces}`
      : disputes !== null
        ? ` with #${disputes}`
        : '';
  const support = supportedBy.length > 0 ? paint('dim', ` (also ${oneLine(supportedBy.join(', '))})`) : '';
  const heading = `${paint('bold', `#${id} ${oneLine(from)}`)} ${paint(kindTones[kind], kind.replace('_', ' ') + relation)}`;
  return `${heading}: ${plain(text).replaceAll('\n', '\n    ')}${support}`;
}

/** A note as the board has it now: with its support, or dimmed if it no longer stands. */
export function boardLine(board: Board, note: Note, paint: Paint): string {
  if (board.stands(note)) return noteText(board.view(note), paint);
  return paint('dim', `${noteText(note, unpainted)} (no longer stands)`);
}

function verdictText({ decision, verdict, note, earlier, agent, input }: LedgerLine): string {
  const { deliver, relation, kind, within } = verdict as Record<string, unknown>;
  const { text, later, task } = input as Record<string, string | undefined>;
  const subject = note ? `#${note}` : `"${oneLine(text ?? later ?? task ?? '', 60)}"`;
  if (decision === 'hive.deliver') return `${subject} ${deliver ? 'delivered to' : 'withheld from'} ${agent}`;
  if (decision === 'hive.relate') return `${subject} ${relation === 'none' ? 'is unrelated to' : relation} #${earlier}`;
  if (decision === 'hive.publish')
    return `${subject} from ${agent} ${kind === 'none' ? 'not published' : `published as ${kind}`}`;
  if (decision === 'swarm.patch') return `the patch of ${agent} ${within ? 'is within' : 'goes beyond'} its task`;
  return `${agent} routed as ${Object.values(verdict).join(', ')}`;
}

export function ledgerText(line: LedgerLine, paint: Paint): string {
  const { at, decision, why, judge, confidence, ms, fallback } = line;
  const source = dotted(`${judge} ${confidence.toFixed(2)}`, `${ms.toFixed(1)} ms`, fallback && oneLine(fallback));
  const time = new Date(at).toTimeString().slice(0, 8);
  return `${paint('dim', `${time} ${decision.padEnd(13)}`)} ${oneLine(verdictText(line))}: ${oneLine(why, 400)} ${paint('dim', `(${source})`)}`;
}

export function describeHive(hive: HiveResult, paint: Paint): string {
  const { run, question, answer, answeredBy, bees, notes, disputes, counts } = hive;
  const disputeLines = disputes.map(({ notes: [earlier, later], settled, holds }) => {
    const outcome = settled ? `${holds === null ? 'neither' : `#${holds}`} holds` : paint('red', 'open');
    return `  #${earlier} against #${later}: ${outcome}`;
  });
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[paint('bold', title), ...lines].join('\n')] : [];
  const beeLines = bees.map((bee) => [
    headline(bee, paint),
    ...[bee.detail, bee.report].flatMap((text) => (text ? indented(plain(text)) : [])),
  ]);
  const noteLines = notes.map((note) => indented(noteText(note, paint)));
  const answerTitle = answeredBy === null ? 'Answer, assembled from the board' : 'Answer';
  const tally = [`${counts.judged} judged`, `${counts.published} published`, `${counts.delivered} delivered`];
  return [
    paint('bold', `Hive ${showId(run)}: ${oneLine(question, 400)}`),
    ...beeLines.map((lines) => lines.join('\n')),
    ...section('Notes that stand', noteLines),
    ...section('Disputes', disputeLines),
    ...section(answerTitle, answer === null ? [] : [plain(answer)]),
    paint('dim', dotted(...tally, `mu ledger ${showId(run)} says why`)),
  ].join('\n\n');
}
