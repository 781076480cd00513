// The dashboard's picture, as a function of its state.

import type { AgentRecord } from '../../store/agent.ts';
import type { RunWithAgents } from '../../store/run.ts';
import { oneLine } from '../../util/plain.ts';
import { questionLines } from '../widgets/agent-text.ts';
import { cut, fit, rule, widthOf, wrap } from '../widgets/cells.ts';
import { type Editor, editorRows } from '../widgets/line-editor.ts';
import type { Paint } from '../widgets/style.ts';
import { workflowRows } from '../widgets/workflow-rows.ts';
import { helpRows, keyHints } from './help.ts';
import { rosterRows } from './roster.ts';

export const tabs = ['transcript', 'report', 'diff', 'hive'] as const;
export type Tab = (typeof tabs)[number];

export interface DashboardState {
  runs: RunWithAgents[];
  /** The agents of all runs, in the roster's order. */
  agents: AgentRecord[];
  /** Whether an agent's patch is in the user's files. */
  applied?(agent: AgentRecord): boolean;
  selected: AgentRecord | undefined;
  tab: Tab;
  help: boolean;
  /** A question to the user. Without an editor, it takes y or n. */
  prompt: { label: string; editor?: Editor } | undefined;
  message: string;
  /** The rows of the open tab, and of the selected agent's hive if it is in one. */
  content(width: number, height: number): string[];
  hive: ((width: number, height: number) => string[]) | undefined;
}

const sideBySideFrom = 180;
const smallestHive = 14;

/** Exactly `height` rows. */
const filled = (rows: string[], height: number): string[] =>
  Array.from({ length: height }, (_, index) => rows[index] ?? '');

function tabBar({ tab }: DashboardState, agent: AgentRecord, width: number, paint: Paint): string {
  const names = tabs.map((name, index) => {
    if (name === tab) return paint('cyan', paint('bold', `[${index + 1} ${name}]`));
    return width < 60 ? '' : paint('dim', ` ${index + 1} ${name} `);
  });
  const bar = names.join('');
  const title = cut(`#${agent.id} ${oneLine(agent.label)}`, width - widthOf(bar) - 7);
  return rule(`${paint('bold', title)}  ${bar}`, width, paint);
}

function detail(state: DashboardState, agent: AgentRecord, width: number, height: number, paint: Paint): string[] {
  const question = agent.question ? questionLines(agent, paint).flatMap((text) => wrap(text, width)) : [];
  const room = Math.max(1, height - 3);
  const rest = question.length > room ? [paint('yellow', '  … there is more; the report (2) has all of it')] : [];
  const heading = rule(paint('yellow', paint('bold', `#${agent.id} asks to`)), width, paint);
  const asking = question.length > 0 && state.tab !== 'report' ? [heading, ...question.slice(0, room), ...rest] : [];
  const free = Math.max(0, height - 1 - asking.length);
  return [tabBar(state, agent, width, paint), ...filled(free > 0 ? state.content(width, free) : [], free), ...asking];
}

function body(state: DashboardState, width: number, height: number, now: number, paint: Paint): string[] {
  const { runs, selected, tab } = state;
  if (state.help) return helpRows(width, height, paint);
  if (!selected)
    return wrap(paint('dim', '\n  No agents yet; `mu delegate "TASK"` starts one, and it shows here.'), width);
  const rows = workflowRows(runs, width, Math.max(1, Math.floor(height / 7)), now, paint);
  const free = height - rows.length;
  if (tab === 'hive') return [...rows, ...detail(state, selected, width, free, paint)];
  const roster = (columns: number, most: number): string[] => [
    ...(height >= 20 ? [''] : []),
    ...rosterRows(state, selected.id, columns, Math.max(2, Math.floor(most)), now, paint),
  ];
  if (width < sideBySideFrom) {
    const above = [...rows, ...roster(width, free * 0.4), ...(height >= 30 ? [''] : [])];
    const share = (height - above.length) >> 1;
    if (state.hive && share >= smallestHive) above.push(...filled(state.hive(width, share - 1), share));
    return [...above, ...detail(state, selected, width, height - above.length, paint)];
  }
  const half = width >> 1;
  const left = roster(half, state.hive ? free * 0.4 : free - 1);
  const hive = state.hive ? ['', ...state.hive(half, free - left.length - 1)] : [];
  const right = ['', ...detail(state, selected, width - half - 3, free - 1, paint)];
  const divider = (index: number): string => (index > 0 ? paint('dim', ' │ ') : '');
  return [
    ...rows,
    ...filled([...left, ...hive], free).map((row, index) => fit(row, half) + divider(index) + (right[index] ?? '')),
  ];
}

function footer({ prompt, message, selected, applied }: DashboardState, width: number, paint: Paint): string[] {
  if (!prompt)
    return message
      ? wrap(message, width).slice(0, 3)
      : [keyHints(selected && applied?.(selected) ? { ...selected, patch: null } : selected, width, paint)];
  const label = paint('bold', `${prompt.label} `);
  if (!prompt.editor) return [label + paint('yellow', 'y/n')];
  // The terminal's own cursor is hidden.
  return editorRows({ ...prompt.editor, after: `▏${prompt.editor.after}` }, label, width, 3).rows;
}

export function dashboardLines(
  state: DashboardState,
  width: number,
  height: number,
  now: number,
  paint: Paint,
): string[] {
  const below = footer(state, width, paint);
  const room = Math.max(0, height - below.length);
  return [...filled(body(state, width, room, now, paint), room), ...below].map((line) => cut(line, width));
}
