import { expect, test } from 'vitest';
import { doing, sandbox } from '../../support/sandbox.ts';

test.each([
  ['an edit tool', (name) => ({ write: name, content: name })],
  ['a command', (name) => ({ run: `echo x > ${name}` })],
])('two agents that each write a file in place with %s are credited with their own', async (_, write) => {
  const box = sandbox();
  const meet = (stage, own, other) => [
    { run: `touch ${box.signalPath(stage + own)}` },
    { waitFor: box.signalPath(stage + other) },
  ];
  const task = (own, other) => doing(...meet('in', own, other), write(`${own}.txt`), ...meet('out', own, other));
  const flags = ['--isolation', 'shared', '--permissions', 'yolo'];
  const agents = await box.json(['delegate', task('left', 'right'), task('right', 'left'), ...flags]);
  expect(agents.map(({ patch }) => patch.files.map(({ path }) => path))).toEqual([['left.txt'], ['right.txt']]);
});
