// The rows at the bottom of a chat. The input is last but for one row, so nothing that comes or goes can move it.

import { answerChoices } from '../../api/typed-answer.ts';
import { primaryId } from '../../store/agent.ts';
import { formatDuration } from '../../util/duration.ts';
import { counted, oneLine } from '../../util/plain.ts';
import { chatOf } from '../../workflows/chat/stored.ts';
import { modelText, questionLines, usageText } from '../widgets/agent-text.ts';
import { cut, fit, widthOf, wrap } from '../widgets/cells.ts';
import { smallHiveMap } from '../widgets/hive-map.ts';
import { type Cursor, promptRows } from '../widgets/line-editor.ts';
import { dotted, spinner } from '../widgets/style.ts';
import { flashMs, trafficOf } from '../widgets/traffic.ts';
import { workflowRows } from '../widgets/workflow-rows.ts';
import { commandLines, commandsStartingWith } from './commands.ts';
import type { ChatInput } from './input.ts';
import { marked, paint } from './log.ts';
import type { ChatModel } from './model.ts';

export interface BottomRows {
  rows: string[];
  cursor: Cursor;
  /** Whether the rows change by themselves, as a spinner does. */
  moves: boolean;
}

type Question = NonNullable<ReturnType<ChatInput['showQuestion']>>;

function workflowSection({ workflows, notes }: ChatModel, width: number, height: number, now: number): string[] {
  const rows = workflowRows(workflows, width, height, now, paint);
  if (rows.length < workflows.length) return rows;
  const mapHeight = Math.floor((height - rows.length) / Math.max(1, notes.size));
  const byAge = workflows.sort((a, b) => a.run.createdAt - b.run.createdAt);
  return byAge.flatMap(({ run, agents }, index) => {
    const board = notes.get(run.id);
    // A finished hive is not drawn again, so it must not stop in mid-flash.
    const at = run.finishedAt === null ? now : now + flashMs;
    const map = board ? smallHiveMap(trafficOf(agents, board), width - 2, mapHeight, at, paint) : [];
    return [rows[index] ?? '', ...map.map((row) => `  ${row}`)];
  });
}

function turnRows({ primary, busySince, cancelling, activity, sent, queued }: ChatModel, now: number): string[] {
  const waiting = (word: string) => (text: string) => paint('dim', `› ${word}: ${oneLine(text)}`);
  if (busySince === undefined) return sent.map(waiting('goes with your next message'));
  const isStarting = primary.state === 'queued' || primary.state === 'starting';
  const doing = cancelling ? 'Cancelling' : isStarting ? `Starting ${oneLine(primary.backend)}` : 'Working';
  const facts = dotted(formatDuration(now - busySince), oneLine(activity));
  const status = primary.question ? [] : [`${paint('cyan', spinner(now))} ${doing} ${paint('dim', `· ${facts}`)}`];
  return [...status, ...(isStarting ? sent : []).map(waiting('queued')), ...queued.map(waiting('queued'))];
}

function questionRows(model: ChatModel, question: Question, input: ChatInput, width: number, room: number): string[] {
  const { agent, isOpen } = question;
  const others = model.asking.length - 1;
  const who = agent.id === primaryId ? 'The primary' : `subagent #${agent.id} · ${oneLine(agent.label, 40)}`;
  const asked = questionLines(agent, paint).flatMap((line) => wrap(line, width));
  // Nobody should have to approve what they cannot read.
  if (asked.length > room) model.log.addQuestion(agent);
  const more = paint('yellow', `  … ${asked.length - room} more rows; all of it is written out above`);
  const isForIt = !input.text || input.addressee?.question?.id === agent.question?.id;
  const choices = isForIt ? `${answerChoices}; then Enter` : 'To answer, first send or clear (Ctrl-C) the input.';
  return [
    '',
    paint('yellow', dotted(paint('bold', `? ${who} asks to:`), others > 0 && `${others} more after this`)),
    ...(asked.length > room ? [...asked.slice(0, room), more] : asked),
    ...marked(' ', isOpen ? paint('yellow', choices) : '', width),
  ];
}

function footer({ run, primary, isInTurn, cancelling, working }: ChatModel, input: ChatInput, width: number): string {
  const ends = working.length > 0 ? ` and ends ${counted(working.length, 'sub-agent')}` : '';
  const keys = `Ctrl-C ${input.text ? 'clears' : isInTurn && !cancelling ? 'cancels' : `quits${ends}`} `;
  const facts = `  ${dotted(modelText(primary), run.settings.permissions, usageText(primary.usage))}`;
  const room = width - widthOf(keys) - 1;
  return paint('dim', room < 12 ? facts : `${fit(facts, room)} ${keys}`);
}

export function bottomRows(model: ChatModel, input: ChatInput, width: number, height: number, now: number): BottomRows {
  const question = input.showQuestion(model.asking, now);
  const third = Math.ceil(height / 3);
  const reportsWait = chatOf(model.run)?.muted && model.workflows.length > 0;
  const hint = question ? '' : `Type a message, ${reportsWait ? 'and the reports go with it' : 'or / for commands'}`;
  const editor = promptRows(input.editor, hint, width, third, paint);
  const rule = paint('dim', '─'.repeat(width));
  const state = [...turnRows(model, now).slice(0, third), ...workflowSection(model, width, third, now)];
  const above = [
    ...(state.length > 0 || !question ? ['', ...state] : []),
    ...(question ? questionRows(model, question, input, width, third) : []),
    ...commandLines(commandsStartingWith(input.text)).map((line) => `  ${line}`),
    rule,
  ];
  const rows = [...above, ...editor.rows, rule, footer(model, input, width)];
  return {
    rows: rows.map((row) => cut(row, width)),
    cursor: { ...editor.cursor, row: above.length + editor.cursor.row },
    moves: model.isMoving || question?.isOpen === false,
  };
}
