import { expect, test } from 'vitest';
import { phases, requireMove } from '../../lib/agent/phases.ts';
import { doing, runCommand, sandbox } from '../support/sandbox.ts';

const looksOnly = {
  update: { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Read', kind: 'read', status: 'completed' },
};

test('an editing agent that ends in silence with no change has failed, though its check passes', async () => {
  const task = ['delegate', doing({ say: 'I will look.' }, looksOnly), '--check', 'true'];
  const [agent] = await sandbox().json(task, { exitCode: 1 });
  expect(agent).toMatchObject({ reason: 'exit', detail: expect.stringContaining('without a word') });
});

test.each([
  ['says why', [looksOnly, { say: 'It is right as it is.' }]],
  ['has changed a file', [{ write: 'b.txt', content: 'b' }, looksOnly]],
])('one that %s has completed', async (_, steps) => {
  expect(await sandbox().json(['delegate', doing(...steps)])).toMatchObject([{ state: 'completed' }]);
});

test.each(['ends', 'is killed', 'fails', 'loses its runner'])('a resume that %s adds to the report', async (how) => {
  const box = sandbox({ config: { spares: { idle: '10m' } } });
  await box.json(['delegate', doing({ say: 'First.' })]);
  const last = { ends: [], fails: [{ error: { code: -32000, message: '401' } }] }[how] ?? [{ hang: true }];
  await box.json(['resume', 1, doing({ say: 'Second.' }, ...last), '--detach']);
  const { pid } = await box.whenAgent(1, ({ recent }) => recent.includes('Second'));
  if (how === 'is killed') await box.json(['kill', 1]);
  if (how === 'loses its runner') process.kill(pid, 'SIGKILL');
  expect(JSON.parse((await box.mu(['wait', 1, '--json'])).stdout).report).toBe('First.\n\nSecond.');
});

test('the result says when an agent was not confined', async () => {
  const box = sandbox({ without: ['bwrap'] });
  expect((await runCommand(box, 'true')).confinement).toBe('none');
  expect((await box.mu(['show', 1])).stdout).toContain('It was not confined');
});

test('the table of phases refuses a move that it does not list, and every phase can end', () => {
  expect(() => requireMove('ended', 'turn')).toThrow('cannot go from the phase "ended" to "turn"');
  const working = Object.values(phases).filter(({ state }) => state !== null);
  expect(working.map(({ next }) => next.includes('saving'))).not.toContain(false);
});
