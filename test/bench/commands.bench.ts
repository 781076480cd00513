import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import {
  atMost,
  carryOver,
  faster,
  fillRepository,
  inTurns,
  ms,
  quiet,
  row,
  timed,
  timedMu,
  timedNode,
  userEdits,
} from './measure.ts';
import { storeRuns } from './stored-runs.ts';

const edit = 'echo more >> src/package0/module2/file100.js; echo new > new.txt';
const byHand = `set -e
${carryOver}
cd "$W"
git add -A
before=$(git write-tree)
${edit}
git add -A
git diff --cached --binary "$before" > "$W.patch"
cd - >/dev/null
git worktree remove --force "$W"`;

test.each([
  [10_000, 3, 11],
  [80_000, 6, 5],
])('a whole --exec delegation at %i files', async (files, target, rounds) => {
  const box = sandbox({ config: { spares: { idle: '10m' } } });
  fillRepository(box, files);
  const delegate = () => timedMu(box, ['delegate', 'edit two files', '--exec', edit]);
  const first = delegate();
  const [ours, baseline] = await inTurns(
    rounds,
    async (round) => {
      userEdits(box, round);
      await quiet(box);
      return delegate();
    },
    () =>
      quiet(box).then(() => timed(box, 'sh', ['-c', byHand], { env: { ...box.env, W: join(box.root, 'by-hand') } })),
  );
  expect((await box.json(['ls'])).at(-1).patch.files).toHaveLength(2);
  const size = files.toLocaleString('en');
  faster(`A whole \`--exec\` delegation, pooled, ${size} files`, ours, baseline, target);
  row(`The same, the first ever in that repository`, ms(first), ms(baseline));
});

test('reading commands with 10,000 stored agents', async () => {
  const box = sandbox({ config: { spares: { idle: '10m' } } });
  await storeRuns(box, 10_000);
  expect(await box.json(['ls', '--all'])).toHaveLength(10_000);
  const commands = [['ls'], ['show', 5000], ['board'], ['--help']];
  for (const live of [false, true]) {
    if (live) await box.json(['delegate', 'keep running', '--exec', 'mu post "a note"; sleep 600', '--detach']);
    await quiet(box);
    const [node, ...times] = await inTurns(
      31,
      () => timedNode(box),
      ...commands.map((args) => () => timedMu(box, args)),
    );
    for (const [index, [name]] of commands.entries())
      atMost(`\`mu ${name}\`, 10,000 stored agents${live ? ' and one live' : ''}`, times[index], node, 2);
  }
  row('`mu ls --all`, 10,000 stored agents', ms(timedMu(box, ['ls', '--all'])));
  row('`mu gc --dry-run`, 10,000 stored agents', ms(timedMu(box, ['gc', '--dry-run'])));
});
