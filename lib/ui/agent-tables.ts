import type { AgentView } from '../client/results.ts';
import { formatDuration } from '../text/duration.ts';
import { showId } from '../text/ids.ts';
import { oneLine } from '../text/plain.ts';
import { costText, lineCounts, modelText, stateText, stateTones, tokenCount } from './agent-text.ts';
import { type Paint, table } from './style.ts';

const columns = {
  ID: ({ id }) => showId(id),
  RUN: ({ run }) => showId(run),
  STATE: stateText,
  ROLE: ({ role }) => oneLine(role),
  MODEL: modelText,
  CHECK: ({ check }) => (check && check.exitCode !== null ? (check.exitCode === 0 ? 'passed' : 'failed') : '-'),
  LINES: ({ patch }) => (patch ? lineCounts(patch.files) : '-'),
  TIME: ({ elapsedMs }) => (elapsedMs === null ? '-' : formatDuration(elapsedMs)),
  TOKENS: ({ usage }) => (usage.tokens === null ? '-' : tokenCount(usage.tokens)),
  COST: ({ usage }) => (usage.costUsd === null ? '-' : costText(usage.costUsd)),
  PATCH: ({ patch, isolation, dropped }) => {
    if (!patch) return dropped ? 'dropped' : '-';
    return isolation === 'shared' ? 'in place' : patch.applied ? 'applied' : 'unapplied';
  },
  LABEL: ({ label }) => oneLine(label),
} satisfies Record<string, (agent: AgentView) => string>;

function agentTable(agents: AgentView[], names: (keyof typeof columns)[], paint: Paint): string[] {
  const rows = agents.map((agent) => names.map((name) => columns[name](agent)));
  return table([names, ...rows], (cell, row, column) => {
    const agent = agents[row - 1];
    if (!agent) return paint('dim', cell);
    if (names[column] === 'STATE') return paint(stateTones[agent.state], cell);
    return names[column] === 'PATCH' && cell.startsWith('unapplied') ? paint('bold', cell) : cell;
  });
}

export function listing(agents: AgentView[], paint: Paint): string[] {
  return agentTable(agents, ['ID', 'RUN', 'STATE', 'ROLE', 'MODEL', 'TIME', 'TOKENS', 'PATCH', 'LABEL'], paint);
}

export function sideBySide(agents: AgentView[], paint: Paint): string[] {
  return agentTable(agents, ['ID', 'MODEL', 'STATE', 'CHECK', 'LINES', 'TIME', 'TOKENS', 'COST', 'LABEL'], paint);
}
