/** @module-tag system */
// Faults that need an unlucky instant.
import { expect, test } from 'vitest';
import { doing, sandbox, scriptedAgent } from '../support/sandbox.ts';

const writing = (name) => doing({ write: name, content: name });

test('a kill that comes while the files are readied keeps the setup command from running on', async () => {
  const box = sandbox();
  await box.json(['delegate', 'a task', '--exec', 'true', '--detach', '--setup', 'sleep 600']);
  await box.json(['kill', 1]);
  expect(await box.whenAgent(1, 'cancelled')).toMatchObject({ reason: 'killed' });
});

test('a message that an agent never heard is named in its result', async () => {
  const box = sandbox();
  const gate = box.gate('check');
  await box.json(['delegate', 'a task', '--exec', 'true', '--check', gate.command, '--detach']);
  await box.whenAgent(1, ({ checked }) => checked);
  await box.json(['send', 1, 'one more thing']);
  await gate.open();
  expect((await box.whenAgent(1, 'completed')).notices).toEqual(['A message came too late for it.']);
});

test("a chain's last patch holds all its steps, also after a hold, and no earlier step can add to it", async () => {
  const agent = `test -e "$SIGNALS/login" || set -- --logged-out; exec "${process.execPath}" "${scriptedAgent}" "$@"`;
  const box = sandbox({ config: { backends: { scripted: { acp: ['sh', '-c', agent] } }, spares: { idle: '1m' } } });
  await box.json(['delegate', writing('x'), writing('y'), '--chain'], { exitCode: 1 });
  box.signal('login');
  const [first, second] = await box.json(['retry', 'r1']);
  expect((await box.mu(['resume', first.id, writing('z')])).stderr).toContain(`Agent ${second.id} has built on`);
  await box.json(['apply', 'r1']);
  expect([box.read('x'), box.read('y')]).toEqual(['x', 'y']);
});

test('gc keeps a run that its chat has yet to hear of', async () => {
  const box = sandbox();
  const tasks = [{ title: 'look', instructions: doing({ say: 'all is well' }) }];
  const prompt = doing({ mcp: 'delegate', arguments: { tasks } }, { waitFor: box.signalPath('go') });
  const running = box.json(['-p', prompt]);
  await box.whenAgent(1, 'completed');
  await box.json(['drop', 1]);
  await box.json(['gc', '--older-than', '0s']);
  box.signal('go');
  await running;
  expect(box.scriptedLog().findLast(({ type }) => type === 'prompt').text).toContain('all is well');
});
