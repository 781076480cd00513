import type { HiveResult } from '../../api/results.ts';
import type { NoteKind } from '../../judge/decisions.ts';
import type { LedgerLine, Note } from '../../store/board.ts';
import { showId } from '../../util/ids.ts';
import { oneLine, plain } from '../../util/plain.ts';
import { headline } from './agent-text.ts';
import { dotted, indented, type Paint, type Tone } from './style.ts';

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

function verdictText({ decision, verdict, note, earlier, agent, input }: LedgerLine): string {
  const said = Object.values(verdict).join(', ');
  const { text, later, task } = input as Record<string, string | undefined>;
  const subject = note ? `#${note}` : `"${oneLine(text ?? later ?? task ?? '', 60)}"`;
  if (decision === 'hive.deliver') return `${subject} ${said === 'true' ? 'delivered to' : 'withheld from'} ${agent}`;
  if (decision === 'hive.relate') return `${subject} ${said === 'none' ? 'is unrelated to' : said} #${earlier}`;
  if (decision === 'hive.publish')
    return `${subject} from ${agent} ${said === 'none' ? 'not published' : `published as ${said}`}`;
  if (decision === 'swarm.patch')
    return `the patch of ${agent} ${said === 'true' ? 'is within' : 'goes beyond'} its task`;
  return `${agent} routed as ${said}`;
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
  return [
    paint('bold', `Hive ${showId(run)}: ${oneLine(question, 400)}`),
    ...beeLines.map((lines) => lines.join('\n')),
    ...section(
      'Notes that stand',
      notes.map((note) => indented(noteText(note, paint))),
    ),
    ...section('Disputes', disputeLines),
    ...section(
      answeredBy === null ? 'Answer, assembled from the board' : 'Answer',
      answer === null ? [] : [plain(answer)],
    ),
    paint(
      'dim',
      dotted(
        `${counts.judged} judged`,
        `${counts.published} published`,
        `${counts.delivered} delivered`,
        `mu ledger ${showId(run)} says why`,
      ),
    ),
  ].join('\n\n');
}
