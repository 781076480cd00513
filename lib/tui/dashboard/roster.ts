import { type AgentRecord, isActive, isFinished } from '../../store/agent.ts';
import { counted, lastLine, oneLine } from '../../util/plain.ts';
import { lineCounts, modelText, stateTones, tokenCount } from '../widgets/agent-text.ts';
import { fit, widthOf, withoutPaint } from '../widgets/cells.ts';
import { stateSign } from '../widgets/state-sign.ts';
import { dotted, type Paint } from '../widgets/style.ts';

const rank = (agent: AgentRecord): number => (agent.question ? 0 : isActive(agent) ? 1 : isFinished(agent) ? 3 : 2);

/** Agents that wait for a person, then active, queued and finished ones; the newest first in each group. */
export const rosterOrder = (agents: AgentRecord[]): AgentRecord[] =>
  agents.toSorted((a, b) => rank(a) - rank(b) || b.id - a.id);

function activity(agent: AgentRecord, isApplied: boolean): string {
  const { question, patch, reason, detail } = agent;
  if (question) return `asks: ${oneLine(question.title)}`;
  if (!isFinished(agent)) return oneLine(agent.activity ?? '');
  const changes = patch && `${counted(patch.files.length, 'file')} ${lineCounts(patch.files)}`;
  return dotted(reason, isApplied && 'applied', changes, detail ? oneLine(detail) : lastLine(agent.recent));
}

interface Column {
  heading: string;
  text(agent: AgentRecord): string;
  widest: number;
  /** The width of the narrowest roster that has this column. */
  from: number;
  /** The state's column is coloured, and always at its widest, so that nothing shifts when a state changes. */
  isState?: true;
}

const columns: Column[] = [
  { heading: 'ID', text: ({ id }) => String(id), widest: 8, from: 0 },
  { heading: 'LABEL', text: ({ label }) => oneLine(label), widest: 24, from: 0 },
  { heading: 'ROLE', text: ({ role }) => oneLine(role), widest: 14, from: 72 },
  { heading: 'MODEL', text: modelText, widest: 22, from: 72 },
  { heading: 'STATE', text: ({ state }) => state, widest: 9, from: 0, isState: true },
  {
    heading: 'TOKENS',
    text: ({ usage }) => (usage.tokens === null ? '-' : tokenCount(usage.tokens)).padStart(6),
    widest: 6,
    from: 56,
  },
];

/** A heading and the agents around the selected one. */
export function rosterRows(
  { agents, applied }: { agents: AgentRecord[]; applied?(agent: AgentRecord): boolean },
  selected: number | undefined,
  width: number,
  height: number,
  now: number,
  paint: Paint,
): string[] {
  const room = height - 1;
  const top = Math.max(0, agents.findIndex(({ id }) => id === selected) + 1 - room);
  const shown = agents.slice(top, top + room);
  const gap = width < 100 ? ' ' : '  ';
  const sized = columns
    .filter(({ from }) => width >= from)
    .map((column) => {
      const least = column.isState ? column.widest : column.heading.length;
      const wanted = Math.max(least, ...shown.map((agent) => widthOf(column.text(agent))));
      return { ...column, width: Math.min(wanted, column.widest, Math.max(12, Math.floor(width / 6))) };
    });
  const row = (agent: AgentRecord): string => {
    const cells = sized.map(({ isState, text, width }) =>
      isState ? paint(stateTones[agent.state], fit(text(agent), width)) : fit(text(agent), width),
    );
    const text = activity(agent, applied?.(agent) ?? false);
    const doing = isFinished(agent) ? paint('dim', text) : text;
    const start = `${agent.id === selected ? '▸' : ' '}${stateSign(agent, now, paint)}`;
    const line = fit(`${start} ${[...cells, doing].join(gap)}`, width);
    const marked = agent.question ? paint('yellow', paint('bold', withoutPaint(line))) : line;
    return agent.id === selected ? paint('inverse', agent.question ? marked : withoutPaint(line)) : marked;
  };
  const hidden = agents.length - shown.length;
  const headings = [...sized.map(({ heading, width }) => fit(heading, width)), 'ACTIVITY'].join(gap);
  const more = hidden > 0 ? ` ${hidden} more ${top > 0 ? '↑' : ''}${top < hidden ? '↓' : ''}` : '';
  return [paint('dim', fit(`   ${headings}`, width - more.length) + more), ...shown.map(row)];
}
