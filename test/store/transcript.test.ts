import { expect, test } from 'vitest';
import { doing, parseLines, sandbox } from '../support/sandbox.ts';

test('lines of a transcript that have the wrong shape are passed over, and the others are read whole', async () => {
  const box = sandbox();
  await box.json([
    'delegate',
    doing({ think: 'Hm.' }, { write: 'b.txt', content: 'b' }, { say: 'Done.' }),
    '--check',
    'true',
  ]);
  const path = `${box.home}/agents/1/events.jsonl`;
  const stored = box.read(path);
  const damaged = [{}, { at: 1, type: 'tool', id: '1', kind: 'edit' }, { at: 1, type: 'text', text: null }];
  box.write(path, damaged.map((line) => `${JSON.stringify(line)}\n`).join('') + stored);
  expect(await box.mu(['log', 1])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Done.') });
  expect(await box.json(['log', 1])).toMatchObject(parseLines(stored).map(({ at, ...event }) => event));
});
