import { type AgentRecord, isFinished } from '../../store/agent.ts';
import { fit, rule, widthOf } from '../widgets/cells.ts';
import type { Paint } from '../widgets/style.ts';

const keys: [keys: string, meaning: string][] = [
  ['↑ ↓  k j', 'select an agent'],
  ['Enter', 'jump to its pane'],
  ['Ctrl-]', 'come back, outside tmux'],
  ['1 2 3 4', 'transcript, report, diff, hive'],
  ['Tab ← →', 'next or previous view'],
  ['PageUp', 'scroll up'],
  ['PageDown', 'scroll down'],
  ['End', "follow the transcript's end"],
  ['s', 'send a message, or resume'],
  ['a  A', 'approve once, or always'],
  ['d', 'deny, and say why'],
  ['x', 'stop: ask for the report now'],
  ['X', 'kill: end it at once'],
  ['p', 'apply its patch'],
  ['?', 'these keys'],
  ['q', 'quit; agents go on'],
];

export function helpRows(width: number, height: number, paint: Paint): string[] {
  const rows = keys.map(([names, meaning]) => ` ${paint('cyan', fit(names, 9))} ${meaning}`);
  const half = Math.ceil(rows.length / 2);
  const paired = rows.slice(0, half).map((row, index) => `${fit(row, (width >> 1) - 1)} ${rows[half + index] ?? ''}`);
  return [rule(paint('bold', 'Keys'), width, paint), ...(rows.length < height ? rows : paired)];
}

/** The keys that matter for this agent, as many as fit. */
export function keyHints(agent: AgentRecord | undefined, width: number, paint: Paint): string {
  const isUnfinished = agent && !isFinished(agent);
  const hints = Object.entries({
    ...(agent?.question && { a: 'approve', A: 'always', d: 'deny' }),
    ...(agent?.patch && !isUnfinished && { p: 'apply' }),
    ...(agent && { '↑↓': 'select', Enter: 'pane' }),
    ...(isUnfinished ? { s: 'send', x: 'stop', X: 'kill' } : agent && { s: 'resume' }),
    '?': 'keys',
    q: 'quit',
  }).map(([key, meaning]) => `${paint('cyan', key)} ${paint('dim', meaning)}`);
  while (hints.length > 2 && widthOf(hints.join('  ')) >= width) hints.splice(-3, 1);
  return ` ${hints.join('  ')}`;
}
