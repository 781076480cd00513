// What becomes of an agent whose backend has met a limit.

import type { BackendModel, Limit, Waits } from '../store/agent.ts';
import type { Settings } from '../store/run.ts';
import { dayMs, formatDuration, localTime } from '../util/duration.ts';

/** No provider's limit lasts longer than a week. */
const longestWaitMs = 8 * dayMs;
const usualPatienceMs = 15 * 60_000;

export type Response = { waitMs: number } | 'hand over' | 'fail';

/** `earlier` are the waits since its model last got anywhere. Only they count, so a sleeping machine uses up no patience. */
export function respondTo(
  { kind, until }: Limit,
  earlier: Pick<Waits, 'tries' | 'waitedMs'>,
  { rateWaitMs, onQuota }: Pick<Settings, 'rateWaitMs' | 'onQuota'>,
  { backend, model }: BackendModel,
  now: number,
): Response {
  // By default 5 s at first, and twice as long each time.
  const scale = rateWaitMs || usualPatienceMs;
  const backOffMs = Math.ceil(Math.min(scale, (scale / 180) * 2 ** earlier.tries));
  const toldMs = (until ?? now) - now;
  const leftMs = rateWaitMs - earlier.waitedMs;
  if (kind === 'rate' && leftMs > 0 && toldMs <= leftMs)
    return { waitMs: Math.max(toldMs, Math.min(backOffMs, leftMs)) };
  if (typeof onQuota === 'object')
    return onQuota.backend.name === backend.name && onQuota.model === model ? 'fail' : 'hand over';
  const waitMs = Math.max(toldMs, backOffMs);
  return onQuota === 'wait' && earlier.waitedMs + waitMs <= longestWaitMs ? { waitMs } : 'fail';
}

/** What follows the cause, for an agent that fails. */
export function limitAdvice({ until }: Limit, waitedMs: number, isPrimary: boolean): string {
  return [
    waitedMs > 0 && `It waited ${formatDuration(waitedMs)}.`,
    until !== null && until > Date.now() && `The limit ends at ${localTime(until)}.`,
    isPrimary
      ? 'Try again later, or choose another model.'
      : 'Resume it later, or on another --model; see also --on-quota.',
  ]
    .filter(Boolean)
    .join(' ');
}
