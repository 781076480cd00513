import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { doing, sandbox } from '../support/sandbox.ts';

const spending = (tokens, costUsd?) => doing({ usage: { tokens, costUsd } }, { say: 'Done.' });

test('a batch prints its total, and usage groups it, with an unknown cost counted as unknown', async () => {
  const box = sandbox();
  const batch = await box.mu(['delegate', spending(1000, 0.25), spending(500)]);
  expect(batch.stderr).toContain('In all: 1.5k tokens · cost $0.25 + unknown for 1 agent');
  await box.json(['delegate', spending(30), '--model', 'unsteerable']);
  expect(await box.json(['usage'])).toEqual([
    { key: 'scripted', agents: 2, tokens: 1500, costUsd: 0.25, unknownCost: 1 },
    { key: 'unsteerable', agents: 1, tokens: 30, costUsd: null, unknownCost: 1 },
  ]);
  expect(await box.json(['usage', '--by', 'repository'])).toMatchObject([{ key: box.repo, agents: 3, tokens: 1530 }]);
  expect((await box.mu(['usage'])).stdout).toMatch(
    /unknown +unsteerable\n3 +1\.5k +\$0\.25 \+ unknown for 2 agents +total/,
  );
});

test('an agent that was stored without shares counts on the local day of its end, and not since', async () => {
  const box = sandbox();
  await box.json(['delegate', spending(1000, 0.25)]);
  await box.mu(['shutdown']);
  const path = join(box.home, 'agents/1/state.json');
  const record = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...record, shares: undefined, finishedAt: Date.parse('2020-03-01T23:00Z') }));
  const byDay = await box.json(['usage', '--by', 'day'], { env: { TZ: 'Asia/Tokyo' } });
  expect(byDay).toMatchObject([{ key: '2020-03-02', tokens: 1000, costUsd: 0.25 }]);
  expect(await box.json(['usage', '--since', '7d'])).toEqual([]);
});
