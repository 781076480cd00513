// Tells a rate limit or an overload, which passes by itself, from a usage limit, which lasts until its reset.

import type { Limit } from '../../store/agent.ts';
import { presetOf } from '../preset.ts';
import type { Failure } from '../session.ts';

// -32003 is ACP's code for a spent quota. Some agents pass on the HTTP status.
const usageSigns =
  /(?<![\w.:/-])(?:-32003|402)\b|usage.?limit|payment required|credit balance|insufficient.(?:quota|credit|balance)|your current quota/i;
const rateSigns = /(?<![\w.:/-])(?:429|503|529)\b|rate.?limit|too many requests|resource.exhausted|overloaded/i;

/** A backend is left to wait this long by itself. */
const ownWaitMs = 60_000;

export const isFarOff = (time: number | null): boolean => time !== null && time > Date.now() + ownWaitMs;

/** From a local time to the minute, such as `6:37 PM` or `Jan 3rd, 2027 6:37 PM`. */
function endOfMinute(time: string): number {
  const day = /^\d/.test(time) ? new Date().toDateString() : '';
  return Date.parse(`${day} ${time.replace(/(?<=\d)(st|nd|rd|th)/, '')}`) + 60_000;
}

/** The limit that a backend's error speaks of. `spentUntil` is the reset of a quota that it has reported as spent. */
export function limitIn(name: string, text: string, spentUntil: number | null = null): Limit | undefined {
  const own = presetOf(name)?.limits ?? {};
  const find = (pattern?: string) => (pattern ? new RegExp(pattern, 'i').exec(text) : null);
  const isUsage = find(own.usage) || usageSigns.test(text);
  const isRate = find(own.rate) || (!isUsage && rateSigns.test(text));
  if (!isRate && !isUsage && !/quota/i.test(text)) return undefined;
  const [seconds, time] = [find(own.retryInSeconds)?.[1], find(own.resetsAtTime)?.[1]];
  if (seconds) return { kind: 'rate', until: Date.now() + Number(seconds) * 1000 };
  if (isRate) return { kind: 'rate', until: null };
  return { kind: 'usage', until: spentUntil ?? ((time && endOfMinute(time)) || null) };
}

export function limitFailure(name: string, cause: string, limit: Limit): Failure {
  const trouble = limit.kind === 'rate' ? 'is rate-limited or overloaded' : 'is out of quota';
  return { reason: 'quota', detail: `${name} ${trouble} (${cause}).`, limit };
}
