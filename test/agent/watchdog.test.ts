import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Watchdog } from '../../lib/agent/watchdog.ts';

const minute = 60_000;
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watch() {
  const barks = [];
  const limits = { timeoutMs: 30 * minute, modelStallMs: 5 * minute, toolStallMs: 0, maxTokens: null };
  const watchdog = new Watchdog(limits, (outcome) => barks.push(outcome));
  watchdog.start(0);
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
