import { test } from 'vitest';
import { stringify } from 'yaml';
import { sandbox } from '../support/sandbox.ts';
import { fillRepository, inTurns, ms, quiet, row, timedMu } from './measure.ts';

/** Title, seconds and needs. Run level by level, this would take 13 s. */
const graph = [
  ['schema', 2],
  ['api', 2, 'schema'],
  ['import', 6, 'schema'],
  ['client', 3, 'api'],
  ['style', 1],
  ['docs', 2, 'client', 'import', 'style'],
];
const criticalPathMs = 10_000;

test('a graph against its critical path', async () => {
  const box = sandbox({ config: { spares: { idle: '10m' } } });
  fillRepository(box, 10_000);
  const tasks = graph.map(([title, seconds, ...needs]) => {
    return { title, needs, instructions: `Write the ${title}.`, exec: `sleep ${seconds}; echo done > ${title}.txt` };
  });
  const file = box.write('../plan.yaml', stringify({ tasks }));
  const run = () => quiet(box).then(() => timedMu(box, ['delegate', '--file', file]));
  const first = await run();
  const [pooled] = await inTurns(3, run);
  const allowed = 1.1 * criticalPathMs + 1000;
  const report = (what, took) =>
    row(what, ms(took), ms(criticalPathMs), `target at most ${ms(allowed)}${took <= allowed ? '' : ', MISSED'}`);
  report('A graph of six commands, pooled, 10,000 files', pooled);
  report('The same, the first ever in that repository', first);
});
