import { test } from 'vitest';
import { delegateAll } from '../support/landing.ts';
import { sandbox } from '../support/sandbox.ts';
import { atMost, ms, row, timedMu } from './measure.ts';

async function timeFor(count) {
  const box = sandbox();
  const commands = Array.from({ length: count }, (_, n) => `echo ${n} > file${n}.txt`);
  await delegateAll(box, commands, '--jobs', 8);
  return timedMu(box, ['land', 'r1', '--check', 'true']);
}

test('a landing takes time in proportion to its patches', async () => {
  const [few, many] = [await timeFor(20), await timeFor(200)];
  row('`mu land` of 20 patches', ms(few));
  atMost('`mu land` of 200 patches, beside 20', many, few, 10);
});
