import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doing, parseLines, sandbox, scripted } from '../support/sandbox.ts';

const edit = { write: 'b.txt', content: 'b\n' };
const withEdit = { patch: { files: [{ path: 'b.txt' }] } };
const saidIt = ({ recent }) => recent.includes('so far');

/** A sandbox whose scripted agent answers a request for its report, or does not. */
function boxWith(config, steps = [{ say: 'my report' }] as object[]) {
  const box = sandbox({ config });
  box.env.SCRIPTED_RULES = box.write('../rules.json', JSON.stringify([{ match: 'Give your report now', steps }]));
  return box;
}

describe('stop', () => {
  test('asks for the report now', async () => {
    const box = boxWith({});
    await box.json(['delegate', doing(edit, { say: 'so far' }, { hang: true }), '--detach']);
    await box.whenAgent(1, saidIt);
    await box.json(['stop', 1]);
    const stopped = { state: 'cancelled', reason: 'stopped', report: 'my report', ...withEdit };
    expect(await box.json(['wait', 1], { exitCode: 1 })).toMatchObject([stopped]);
  });

  test('ends an agent that gives none after the grace time, with what it had said', async () => {
    const box = boxWith({ limits: { grace: '100ms' } });
    await box.json(['delegate', doing({ say: 'so far' }, edit, { hang: true, ignoreCancel: true }), '--detach']);
    await box.whenAgent(1, ({ touched, cwd }) => touched.length > 0 && box.read(join(cwd, 'b.txt')));
    await box.json(['stop', 'r1']);
    expect(await box.json(['wait', 1], { exitCode: 1 })).toMatchObject([
      { reason: 'stopped', report: 'so far', ...withEdit },
    ]);
  });

  test.each([[[]], [['bwrap']]])('gives a command SIGTERM (without %j)', async (without) => {
    const box = sandbox({ without });
    const command = `trap 'echo b > b.txt; echo bye > "$MU_REPORT"; exit' TERM; echo so far; sleep 600 & wait`;
    await box.json(['delegate', 'wait for it', '--exec', command, '--detach']);
    await box.whenAgent(1, saidIt);
    await box.json(['stop', 1]);
    expect(await box.json(['wait', 1], { exitCode: 1 })).toMatchObject([
      { reason: 'stopped', report: 'bye', ...withEdit },
    ]);
  });
});

test('kill ends an agent at once, and has its patch when it returns', async () => {
  const box = sandbox();
  await box.json([
    'delegate',
    doing(edit, { say: 'so far' }, { hang: true, ignoreCancel: true }),
    'queued task',
    '--jobs',
    1,
    '--detach',
  ]);
  await box.whenAgent(1, saidIt);
  expect(await box.json(['kill', 1, 2])).toMatchObject([
    { state: 'cancelled', reason: 'killed', pid: null, ...withEdit },
    { reason: 'killed', elapsedMs: null },
  ]);
});

test('kill during a check keeps what the check wrote out of the patch', async () => {
  const box = sandbox();
  await box.json(['delegate', doing(edit), '--check', 'touch junk "$SIGNALS/checking"; sleep 600', '--detach']);
  await box.signalled('checking');
  expect(await box.json(['kill', 1])).toMatchObject([{ reason: 'killed', check: { exitCode: null }, ...withEdit }]);
});

describe('limits', () => {
  test('an agent whose time is up is asked for its report', async () => {
    const box = boxWith({});
    const task = doing(edit, { hang: true });
    const [agent] = await box.json(['delegate', task, '--timeout', '3s'], { exitCode: 1 });
    expect(agent).toMatchObject({ state: 'failed', reason: 'timeout', report: 'my report', ...withEdit });
  });

  test('so is one whose tokens are up', async () => {
    const box = boxWith({});
    const used = { update: { sessionUpdate: 'usage_update', used: 5000, size: 200_000 } };
    const [agent] = await box.json(['delegate', doing(edit, used, { hang: true }), '--max-tokens', 1000], {
      exitCode: 1,
    });
    expect(agent).toMatchObject({ reason: 'budget', report: 'my report', ...withEdit });
  });

  test.each([
    ['model_stall', { hang: true }, 'The model'],
    ['tool_stall', { hang: true, tool: true }, 'The tool call'],
  ])('%s holds for its own kind of silence', async (limit, step, subject) => {
    const box = boxWith({ limits: { model_stall: '1h', tool_stall: '1h', [limit]: '1s' } });
    const [agent] = await box.json(['delegate', doing(step)], { exitCode: 1 });
    expect(agent).toMatchObject({ reason: 'stalled', detail: expect.stringContaining(subject), report: 'my report' });
  });

  test('a backend that never answers has stalled', async () => {
    const box = sandbox({ config: { backends: { scripted: scripted('--mute') }, limits: { model_stall: '200ms' } } });
    expect(await box.json(['delegate', 'do it'], { exitCode: 1 })).toMatchObject([{ reason: 'stalled' }]);
  });

  test('a flood of output grows neither the runner nor the disk', { tags: 'system' }, async () => {
    const box = sandbox();
    const gate = box.gate('end');
    const flood = `head -c 80000000 /dev/zero | tr '\\0' x; echo; echo the end; touch "$SIGNALS/printed"; ${gate.command}`;
    await box.json(['delegate', 'print a lot', '--exec', flood, '--detach']);
    await box.signalled('printed');
    const [{ pid }] = await box.json(['show', 1]);
    const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    await gate.open();
    const [{ report }] = await box.json(['wait', 1]);
    expect(peakKb).toBeLessThan(180_000);
    expect(statSync(join(box.home, 'agents/1/events.jsonl')).size).toBeLessThan(34 << 20);
    expect(report).toMatch(/x\nthe end$/);
  });
});

describe('signals to the waiting command', () => {
  async function waiting(box, args) {
    const command = box.mu([...args, '--json']);
    await box.whenAgent(1, saidIt);
    return { command };
  }
  const task = (box) => doing(edit, { say: 'so far' }, { waitFor: box.signalPath('go') });

  test('Ctrl-C cancels the run, and prints what there is', async () => {
    const box = sandbox();
    const { command } = await waiting(box, ['delegate', task(box), 'queued task', '--jobs', 1, '--apply']);
    command.kill('SIGINT');
    const { exitCode, stdout } = await command;
    expect(exitCode).toBe(130);
    expect(parseLines(stdout)).toMatchObject([
      { reason: 'killed', report: 'so far', ...withEdit },
      { reason: 'killed' },
    ]);
    expect(box.read('b.txt')).toBeUndefined();
  });

  test('a hang-up leaves it running', async () => {
    const box = sandbox();
    const { command } = await waiting(box, ['delegate', task(box)]);
    command.kill('SIGHUP');
    await command;
    box.signal('go');
    expect(await box.json(['wait', 'r1'])).toMatchObject([{ state: 'completed' }]);
  });

  test('Ctrl-C in `mu wait` cancels nothing', async () => {
    const box = sandbox();
    await box.json(['delegate', doing({ run: 'git push' }, { say: 'done' }), '--detach']);
    const command = box.mu(['wait', 1]);
    await new Promise((resolve) => command.stderr.once('data', resolve));
    command.kill('SIGINT');
    expect((await command).exitCode).toBe(130);
    expect(await box.json(['show', 1])).toMatchObject([{ state: 'waiting' }]);
  });
});

describe('steering', () => {
  test('a message reaches a running turn', async () => {
    const box = sandbox();
    await box.json(['delegate', doing({ say: 'so far. ' }, { awaitSteer: true }), '--detach']);
    await box.whenAgent(1, saidIt);
    await box.json(['send', 1, 'use', 'tabs']);
    expect((await box.json(['wait', 1]))[0].report).toContain('heard: use tabs');
    expect(box.scriptedLog().filter(({ text }) => text?.includes('use tabs'))).toMatchObject([{ type: 'steer' }]);
    expect(await box.mu(['send', 1, 'more'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('finished'),
    });
  });

  test('with no steering it comes when the turn ends, and the reply adds to the report', async () => {
    const box = sandbox();
    await box.json([
      'delegate',
      doing({ say: 'so far' }, { waitFor: box.signalPath('go') }),
      '--model',
      'unsteerable',
      '--detach',
    ]);
    await box.whenAgent(1, saidIt);
    await box.json(['send', 1, doing(edit, { say: 'and that' })]);
    box.signal('go');
    expect(await box.json(['wait', 1])).toMatchObject([{ report: 'so far\n\nand that', ...withEdit }]);
  });

  test('one that a cancel swallowed is sent again', async () => {
    const box = boxWith({});
    await box.json(['delegate', doing({ say: 'so far' }, { hang: true }), '--detach']);
    await box.whenAgent(1, saidIt);
    await box.json(['send', 1, 'mention the lexer']);
    await box.whenScripted(({ type }) => type === 'steer');
    await box.json(['stop', 1]);
    await box.json(['wait', 1], { exitCode: 1 });
    expect(box.scriptedLog().findLast(({ type }) => type === 'prompt').text).toContain('mention the lexer');
  });

  test('for a command it is typed into the pty, which is a real terminal', async () => {
    const box = sandbox();
    await box.json([
      'delegate',
      'ask me',
      '--exec',
      'test -t 0 && read -r line < /dev/tty; echo "$line" > "$MU_REPORT"',
      '--detach',
    ]);
    await box.json(['send', 1, '$(hello) there']);
    expect(await box.json(['wait', 1])).toMatchObject([{ report: '$(hello) there' }]);
  });
});
