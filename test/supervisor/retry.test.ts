/** @module-tag system */
import { expect, test } from 'vitest';
import { doing, sandbox, scripted } from '../support/sandbox.ts';

const write = (path) => ({ write: path, content: path });
const backends = { scripted: scripted('--reopens'), other: scripted('--reopens') };
const prompts = (box) => box.scriptedLog().filter(({ type }) => type === 'prompt');
const failure = { error: { message: 'It broke.' } };

test('after every process is killed, one retry finishes a batch from its edits, and keeps its --apply', async () => {
  const box = sandbox({ config: { backends } });
  const tasks = [doing(write('x'), { say: 'so far ' }, { hang: true }), doing(write('y'))];
  const waiting = box.mu(['delegate', ...tasks, '--jobs', 1, '--apply']);
  await box.whenAgent(1, ({ recent }) => recent.includes('far'));
  await box.killAll();
  await waiting;
  expect(await box.json(['retry'])).toMatchObject([
    { id: 1, state: 'completed', notices: [] },
    { id: 2, state: 'completed', notices: [] },
  ]);
  expect(prompts(box)[1].text).toMatch(/cut short\. Its runner died\./);
  expect([box.read('x'), box.read('y')]).toEqual(['x', 'y']);
});

test('--model takes the failed and the held tasks to another backend, with their edits', async () => {
  const box = sandbox({ config: { backends } });
  const rules = [
    { match: 'Add x', steps: [write('x'), { error: { code: -32000, message: 'Authentication required' } }] },
  ];
  const env = { SCRIPTED_RULES: box.write(box.signalPath('rules'), JSON.stringify(rules)) };
  await box.json(['delegate', 'Add x, please.', doing(write('y')), '--jobs', 1], { env, exitCode: 1 });
  expect(await box.json(['retry', '--model', 'other'])).toMatchObject([
    { backend: 'other', patch: { files: [{ path: 'x' }] } },
    { backend: 'other', patch: { files: [{ path: 'y' }] }, notices: [] },
  ]);
});

test('an agent whose check failed is told what it printed', async () => {
  const box = sandbox({ config: { backends, spares: { idle: '1m' } } });
  const check = 'echo missing-$((1+1)); test -e "$SIGNALS/fixed"';
  await box.json(['delegate', doing(write('x')), '--check', check], { exitCode: 1 });
  box.signal('fixed');
  expect(await box.json(['retry'])).toMatchObject([{ id: 1, check: { exitCode: 0 } }]);
  expect(prompts(box).at(-1).text).toMatch(/cut short.*missing-2/s);
});

test('a prompt that the model never got to is given again', async () => {
  const box = sandbox({ config: { backends } });
  await box.json(['delegate', doing({ say: 'First.' }), '--setup', 'test ! -e "$SIGNALS/broken" || test -n "$FIXED"']);
  box.signal('broken');
  await box.json(['resume', 1, doing(write('x'), { say: 'Second.' })], { exitCode: 1 });
  expect(await box.json(['retry'], { env: { FIXED: '1' } })).toMatchObject([{ report: 'First.\n\nSecond.' }]);
});

test('a resume of one agent of a killed run leaves the others to a retry', async () => {
  const box = sandbox({ config: { backends } });
  await box.json(['delegate', doing({ say: 'so far ' }, { hang: true }), doing(write('y')), '--jobs', 1, '--detach']);
  await box.whenAgent(1, ({ recent }) => recent.includes('far'));
  await box.json(['kill', 'r1']);
  await box.json(['resume', 1, doing(write('x'))]);
  expect((await box.json(['retry'])).map(({ state }) => state)).toEqual(['completed', 'completed']);
});

test('the task of a dropped agent starts afresh', async () => {
  const box = sandbox({ config: { backends } });
  await box.json(['delegate', doing({ read: 'x' }, write('x'), failure)], { exitCode: 1 });
  await box.json(['drop', 1]);
  expect(await box.json(['retry'], { exitCode: 1 })).toMatchObject([
    { id: 2, report: expect.stringContaining('missing: x') },
  ]);
});
