import { expect, test } from 'vitest';
import { respondTo } from '../../lib/agent/limits.ts';

const [minute, hour] = [60_000, 3_600_000];
const on = (name, model = null) => ({ backend: { name }, model });
const respond = (kind, until, onQuota, earlier = { tries: 0, waitedMs: 0 }, rateWaitMs = 15 * minute) =>
  respondTo({ kind, until }, earlier, { rateWaitMs, onQuota }, on('claude'), 0);

test('a rate limit is waited out with back-off for 15 minutes', () => {
  const seconds = [];
  for (let waitedMs = 0; ; ) {
    const response = respond('rate', null, 'fail', { tries: seconds.length, waitedMs });
    if (response === 'fail') break;
    seconds.push(response.waitMs / 1000);
    waitedMs += response.waitMs;
  }
  expect(seconds).toEqual([5, 10, 20, 40, 80, 160, 320, 265]);
});

test.each([
  ['rate', 2 * minute, 'fail', { waitMs: 2 * minute }],
  ['rate', 2 * minute, on('codex'), { waitMs: 2 * minute }],
  ['rate', hour, 'fail', 'fail'],
  ['rate', hour, 'wait', { waitMs: hour }],
  ['rate', hour, on('codex'), 'hand over'],
  ['usage', minute, 'fail', 'fail'],
  ['usage', hour, 'wait', { waitMs: hour }],
  ['usage', -hour, 'wait', { waitMs: 5000 }],
  ['usage', null, 'wait', { waitMs: 5000 }],
  ['usage', 300 * hour, 'wait', 'fail'],
  ['usage', null, on('claude', 'haiku'), 'hand over'],
  ['usage', null, on('claude'), 'fail'],
])('a %s limit that ends in %s ms, with %j', (kind, until, onQuota, response) => {
  expect(respond(kind, until, onQuota)).toEqual(response);
});

test('a limits.rate_wait of 0 waits for nothing', () => {
  expect(respond('rate', null, 'fail', undefined, 0)).toBe('fail');
});
