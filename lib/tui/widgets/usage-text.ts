import type { UsageTotal } from '../../store/usage.ts';
import { counted } from '../../util/plain.ts';
import { costText, pathText, tokenCount } from './agent-text.ts';
import { dotted, type Paint, table } from './style.ts';

function totalCost({ costUsd, unknownCost }: UsageTotal): string {
  if (costUsd === null) return 'unknown';
  return costText(costUsd) + (unknownCost > 0 ? ` + unknown for ${counted(unknownCost, 'agent')}` : '');
}

/** Empty where nothing is known, as for commands. */
export function totalText(total: UsageTotal): string {
  if (total.tokens === null && total.costUsd === null) return '';
  return `In all: ${dotted(total.tokens !== null && `${tokenCount(total.tokens)} tokens`, `cost ${totalCost(total)}`)}`;
}

export function usageTable(
  by: string,
  groups: (UsageTotal & { key: string })[],
  all: UsageTotal,
  paint: Paint,
): string[] {
  const rows = [...groups, ...(groups.length > 1 ? [{ ...all, key: 'total' }] : [])].map((group) => [
    String(group.agents),
    group.tokens === null ? 'unknown' : tokenCount(group.tokens),
    totalCost(group),
    pathText(group.key),
  ]);
  return table([['AGENTS', 'TOKENS', 'COST', by.toUpperCase()], ...rows], (cell, row) =>
    row === 0 ? paint('dim', cell) : row > groups.length ? paint('bold', cell) : cell,
  );
}
