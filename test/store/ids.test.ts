import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

const delegate = async (box) => (await box.json(['delegate', 'a task', '--exec', 'true']))[0];
const forget = (box) => rmSync(join(box.home, 'last-ids'), { recursive: true });

test('ids follow the stored runs when every count is lost', async () => {
  const box = sandbox();
  await box.json(['delegate', 'task one', 'task two', '--exec', 'true']);
  forget(box);
  box.write(join(box.home, 'counters.json'), '');
  expect(await delegate(box)).toMatchObject({ id: 3, run: 'r2' });
});

test('the ids of runs that gc has removed are not used again', async () => {
  const box = sandbox();
  await delegate(box);
  await box.json(['shutdown']);
  forget(box);
  expect(await box.json(['gc', '--older-than', '0s'])).toMatchObject([{ runs: ['r1'] }]);
  expect(await delegate(box)).toMatchObject({ id: 2, run: 'r2' });
});

test('ids go on from the count of an earlier mu', async () => {
  const box = sandbox();
  box.write(join(box.home, 'counters.json'), '{"format":1,"run":7,"agent":30}');
  expect(await delegate(box)).toMatchObject({ id: 31, run: 'r8' });
});
