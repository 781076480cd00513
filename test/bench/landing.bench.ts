import { test } from 'vitest';
import { delegateAll } from '../support/landing.ts';
import { sandbox } from '../support/sandbox.ts';
import { atMost, inTurns, ms, row, timedMu } from './measure.ts';

async function landingOf(count) {
  const box = sandbox();
  const commands = Array.from({ length: count }, (_, n) => `echo ${n} > file${n}.txt`);
  await delegateAll(box, commands, '--jobs', 8);
  return (round) => {
    const took = timedMu(box, ['land', 'r1', '--check', 'true']);
    timedMu(box, ['apply', `r${round + 2}`, '--undo']);
    return took;
  };
}

test('a landing takes time in proportion to its patches', async () => {
  const [few, many] = await inTurns(5, await landingOf(20), await landingOf(200));
  row('`mu land` of 20 patches', ms(few));
  atMost('`mu land` of 200 patches, beside 20', many, few, 10);
});
