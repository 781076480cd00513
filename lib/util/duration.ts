import { MuError } from './errors.ts';
import { ambiguityIn } from './numbers.ts';

export const dayMs = 86_400_000;
const unitMs = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: dayMs };

export const durationPattern = /^(0|(\d+(\.\d+)?(ms|s|m|h|d) ?)+)$/;

/** Milliseconds. The result can exceed what `setTimeout` takes, which is under 25 days. */
export function parseDuration(text: string): number {
  if (!durationPattern.test(text.trim())) {
    throw new MuError('usage', `"${text}" is not a duration; write a number with its unit, such as 90s, 10m or 1h.`);
  }
  const ambiguity = ambiguityIn(text);
  if (ambiguity) throw new MuError('usage', `The duration ${ambiguity}.`);
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  return Math.round(parts.reduce((ms, [, count, unit]) => ms + Number(count) * unitMs[unit as keyof typeof unitMs], 0));
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const [count, large, small] = seconds < 3600 ? [seconds, 'm', 's'] : [Math.floor(seconds / 60), 'h', 'm'];
  return `${Math.floor(count / 60)}${large}${String(count % 60).padStart(2, '0')}${small}`;
}

/** Its UTC fields are this machine's local ones. */
const asLocal = (at: number): string => new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString();

export const localDay = (at: number): string => asLocal(at).slice(0, 10);

/** Such as `16:45:10`, with the date if that is not today's. */
export function localTime(at: number): string {
  return `${localDay(at) === localDay(Date.now()) ? '' : `${localDay(at)} `}${asLocal(at).slice(11, 19)}`;
}
