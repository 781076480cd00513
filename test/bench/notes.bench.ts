import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { launcher, sandbox, until } from '../support/sandbox.ts';
import { atMost, median, ms, percentile, quiet, row, timedMu, timedNode } from './measure.ts';

const angles = [
  'db: queries and indexes',
  'net: upstream calls',
  'cache: session cache',
  'auth: password hashing',
  'ui: rendering',
  'ops: deploys',
];
const noteOn = (n) =>
  `Query q${n} on table_${n % 17} scans ${n * 31} rows without an index, per db/report${n % 9}.sql:${n}`;

/** Six command bees. The first follows its inbox into a file. */
async function sixBees(box) {
  const bee =
    'if [ $MU_AGENT = 1 ]; then touch "$SIGNALS/heard"; exec mu inbox --follow >> "$SIGNALS/heard"; fi; exec sleep 900';
  await box.json([
    'hive',
    'Why is login slow?',
    ...angles.flatMap((angle) => ['--bee', angle]),
    '--exec',
    bee,
    '--detach',
  ]);
  await box.signalled('heard');
  await quiet(box);
}

test('a note, with six bees', async () => {
  const box = sandbox({ config: { hive: { verify_after: '1h' } } });
  await sixBees(box);
  const asBee = { ...box.env, MU_AGENT: '2', MU_RUN: 'r1' };
  const times = { node: [], bee: [], person: [], inside: [] };
  let number = 0;
  for (let round = 0; round < 60; round++) {
    times.node.push(timedNode(box));
    for (const [who, env] of [
      ['bee', asBee],
      ['person', box.env],
    ]) {
      const text = noteOn(++number);
      const heard = until(box.signals, () => box.read(box.signalPath('heard')).includes(text) && performance.now());
      const began = performance.now();
      const post = once(
        spawn(process.execPath, [launcher, 'post', text], { cwd: box.repo, env, stdio: 'ignore' }),
        'exit',
      );
      times[who].push((await heard) - began);
      await post;
      await pause(30);
    }
    // With no process to start: from the post landing in an outbox to the note standing in an inbox.
    const inbox = watch(join(box.home, 'agents/1/inbox'));
    box.write(join(box.home, 'agents/2/outbox/draft'), JSON.stringify({ kind: 'finding', text: noteOn(++number) }));
    const began = performance.now();
    renameSync(join(box.home, 'agents/2/outbox/draft'), join(box.home, `agents/2/outbox/${number}.post`));
    await once(inbox, 'change');
    times.inside.push(performance.now() - began);
    inbox.close();
    await pause(30);
  }
  atMost("A note, from a bee's `mu post` starting to a command reading it", median(times.bee), median(times.node), 3);
  atMost("The same from a person's `mu post`", median(times.person), median(times.node), 3);
  const p95 = percentile(times.inside, 0.95);
  row('Judging and delivery alone, six bees, p95', ms(p95), '', `target under 20 ms${p95 < 20 ? '' : ', MISSED'}`);
});

test.each([1000, 10_000])('%i notes', async (count) => {
  const box = sandbox({ config: { hive: { verify_after: '1h' } } });
  await sixBees(box);
  const input = Array.from({ length: count }, (_, n) => noteOn(n)).join('\n');
  const size = count.toLocaleString('en');
  row(`\`mu post -\`, ${size} notes, each judged for six bees`, ms(timedMu(box, ['post', '-'], { input })));
  await box.json(['kill', 'r1']);
  expect(await box.json(['board'])).toHaveLength(count);
  for (const args of [['board'], ['ledger'], ['map'], ['wait', 'r1']])
    row(`\`mu ${args[0]}\`, ${size} notes`, ms(timedMu(box, args)));
});
