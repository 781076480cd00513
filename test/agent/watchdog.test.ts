import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Watchdog } from '../../lib/agent/watchdog.ts';

const minute = 60_000;
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watch(workedMs = 0) {
  const barks = [];
  const limits = { timeoutMs: 30 * minute, modelStallMs: 5 * minute, toolStallMs: 0, maxTokens: null };
  const watchdog = new Watchdog(limits, (outcome) => barks.push(outcome));
  watchdog.start({ tokensBefore: 0, workedMs });
  void watchdog.during('turn', () => new Promise(() => {}));
  return { watchdog, barks };
}

test('a sleep, in which the clock goes on and nothing runs, is neither silence nor working time', () => {
  const { barks } = watch();
  vi.advanceTimersByTime(minute);
  const { now } = performance;
  performance.now = () => now() + 480 * minute;
  vi.advanceTimersByTime(3 * minute);
  expect(barks).toEqual([]);
  vi.advanceTimersByTime(minute);
  expect(barks).toMatchObject([{ reason: 'stalled' }]);
});

test('silence after a retry for a limit is that limit, and no stall', () => {
  const { watchdog, barks } = watch();
  const limit = { kind: 'rate', until: null } as const;
  watchdog.observe({ type: 'retry', text: '429', limit });
  vi.advanceTimersByTime(5 * minute);
  expect(barks).toMatchObject([{ reason: 'quota', limit }]);
});

test('the time that it worked before a wait still counts', () => {
  const { barks } = watch(29 * minute);
  vi.advanceTimersByTime(minute);
  expect(barks).toMatchObject([{ reason: 'timeout' }]);
});
