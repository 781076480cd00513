import { join } from 'node:path';
import { execa } from 'execa';
import { spawn } from 'node-pty';
import { describe, expect, test } from 'vitest';
import { doing, launcher, sandbox } from '../support/sandbox.ts';

const edit = { write: 'b.txt', content: 'b\n' };
const asks = (word) => ({ run: `node -e 'console.log("${word}")'` });

describe('where nobody can be asked', () => {
  test('ordinary work finishes, and the rest is denied and listed', async () => {
    const box = sandbox();
    const [agent] = await box.json([
      'delegate',
      doing(edit, { run: 'git status && cat b.txt' }, { run: 'ls && git push' }),
    ]);
    expect(agent).toMatchObject({ state: 'completed', denied: ['ls && git push'] });
  });

  test('an editing role that was denied and changed nothing has failed', async () => {
    const box = sandbox();
    const [agent] = await box.json(['delegate', doing(edit), '--permissions', 'ask'], { exitCode: 1 });
    expect(agent).toMatchObject({ state: 'failed', reason: 'denied', patch: null });
  });

  test('--allow lets a command through', async () => {
    const box = sandbox();
    expect(await box.json(['delegate', doing(asks('ran')), '--allow', 'node -e *'])).toMatchObject([
      { report: 'ran', denied: [] },
    ]);
  });

  test('a backend that ends its turn over a refusal is told why, and goes on', async () => {
    const box = sandbox();
    const rules = [{ match: 'nobody can be asked', steps: [edit, { say: 'went on' }] }];
    const env = { SCRIPTED_RULES: box.write('../rules.json', JSON.stringify(rules)) };
    const task = doing({ run: 'git push', onDenied: 'cancelled' });
    expect(await box.json(['delegate', task, '--model', 'unsteerable'], { env })).toMatchObject([
      { state: 'completed', report: 'went on' },
    ]);
  });
});

describe('a question', () => {
  test('makes the agent wait, lets the queue go on, and stops its clocks', async () => {
    const box = sandbox({ config: { limits: { tool_stall: '2s', model_stall: '2s' } } });
    const tasks = [
      { instructions: doing(asks('ran')), timeout: '3s' },
      { instructions: 'Outlast the first.', exec: 'while echo tick; do sleep 0.2; done', timeout: '3s' },
    ];
    await box.json([
      'delegate',
      '--file',
      box.write('../tasks.yaml', JSON.stringify({ tasks })),
      '--jobs',
      1,
      '--detach',
    ]);
    expect(await box.json(['wait', 'r1', '--any'], { exitCode: 1 })).toMatchObject([{ id: 2, reason: 'timeout' }]);
    expect(await box.json(['show', 1])).toMatchObject([{ state: 'waiting', question: { title: asks('ran').run } }]);
    await box.json(['approve', 1]);
    expect(await box.json(['wait', 1])).toMatchObject([{ report: 'ran' }]);
    expect((await box.mu(['approve', 1])).exitCode).toBe(1);
  });

  test('that is denied tells the agent why', async () => {
    const box = sandbox();
    await box.json(['delegate', doing(edit, asks('ran'), { awaitSteer: true }), '--detach']);
    await box.whenAgent(1, 'waiting');
    await box.json(['deny', 1, 'not today']);
    expect(await box.json(['wait', 1])).toMatchObject([
      { report: expect.stringContaining('not today'), denied: [asks('ran').run] },
    ]);
  });

  test('approved with --always holds for the run, and no further', async () => {
    const box = sandbox();
    const task = doing(asks('ran'), asks('ran'));
    await box.json(['delegate', task, task, '--detach']);
    await Promise.all([1, 2].map((id) => box.whenAgent(id, 'waiting')));
    await box.json(['approve', 1, '--always']);
    expect(await box.json(['wait', 'r1'])).toMatchObject([{ denied: [] }, { denied: [] }]);
    expect(await box.json(['delegate', task], { exitCode: 1 })).toMatchObject([{ reason: 'denied' }]);
  });

  test('is answered at the terminal, below live rows, and not by a line typed before it', async () => {
    const box = sandbox();
    const args = [launcher, 'delegate', doing(edit, asks('first'), asks('second')), '--label', 'asker'];
    const terminal = spawn(process.execPath, args, { cwd: box.repo, env: box.env });
    const answers = ['yarn test\r', 'y\ry\r', 'no, never\r'];
    let screen = '';
    terminal.onData((data) => {
      screen += data;
      if (screen.split('Allow?').length - 1 > 3 - answers.length) terminal.write(answers.shift());
    });
    expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 0 });
    expect(screen).toMatch(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏].*#1 asker/);
    expect(await box.json(['show', 1])).toMatchObject([{ denied: [asks('second').run] }]);
  });

  test('is not answered by a y that was typed, without its Enter, for the one before', async () => {
    const box = sandbox();
    const args = [launcher, 'delegate', doing(edit, asks('first'), asks('second'))];
    const terminal = spawn(process.execPath, args, { cwd: box.repo, env: box.env });
    const turns: [RegExp, () => unknown][] = [
      [/Allow\?/, () => terminal.write('y')],
      [/why: y/, () => box.json(['deny', 1])],
      [/no longer open.*Allow\?/s, () => terminal.write('\r')],
      [/no longer open.*Allow\?.*Allow\?/s, () => terminal.write('n\r')],
    ];
    let screen = '';
    terminal.onData((data) => {
      screen += data;
      if (turns[0]?.[0].test(screen)) turns.shift()[1]();
    });
    await new Promise((resolve) => terminal.onExit(resolve));
    expect(await box.json(['show', 1])).toMatchObject([{ denied: [asks('first').run, asks('second').run] }]);
  });

  test('about an edit shows the edit', async () => {
    const box = sandbox();
    await box.json(['delegate', doing({ write: 'a.txt', content: 'two\n' }), '--permissions', 'ask', '--detach']);
    await box.whenAgent(1, 'waiting');
    expect((await box.mu(['show', 1])).stdout).toMatch(/Write a\.txt.*\n +\+two\n/s);
  });
});

test("an edit to the user's own path is refused with the path of the copy, which the brief announces", async () => {
  const box = sandbox();
  const task = doing({ write: `${box.repo}/a.txt`, content: 'lost' });
  const [agent] = await box.json(['delegate', task, '--permissions', 'yolo'], { exitCode: 1 });
  expect([agent.reason, box.read('a.txt')]).toEqual(['denied', 'one\n']);
  const { stdout } = await box.mu(['log', 1]);
  expect(stdout).toContain(`You work in a copy of ${box.repo}.`);
  expect(stdout).toContain(`edit your copy, ${agent.cwd}/a.txt`);
});

describe('confinement', { tags: 'system' }, () => {
  test('an agent and its check cannot write to the repository, in yolo either', async () => {
    const box = sandbox();
    const attempt = `echo lost > ${box.repo}/a.txt; touch ${box.repo}/.git/x; mount -o remount,rw ${box.repo} && touch ${box.repo}/y; true`;
    await box.json(['delegate', doing({ run: attempt }), '--check', attempt, '--permissions', 'yolo']);
    expect([box.read('a.txt'), box.read('.git/x'), box.read('y')]).toEqual(['one\n', undefined, undefined]);
  });

  test('it sees neither the rest of MU_HOME nor tmux', async () => {
    const box = sandbox();
    const tmux = (...args) => execa('tmux', ['-f', '/dev/null', ...args], { env: box.env, extendEnv: false });
    await tmux('new-session', '-d', 'sleep 600');
    await box.json(['delegate', 'an earlier task', '--exec', 'true']);
    const look = 'cd "$MU_HOME"; ls . runs; tmux list-sessions';
    const [{ report }] = await box
      .json(['delegate', 'look around', '--exec', `${look}; true`])
      .finally(() => tmux('kill-server'));
    expect(report).toContain('r2');
    expect(report).not.toMatch(/config\.yaml|supervisor|r1|windows/);
  });

  test('a read-only role that works in place cannot write there', async () => {
    const box = sandbox({ files: null });
    await box.json(['delegate', 'look around', '--role', 'scout', '--exec', 'touch x || true']);
    expect(box.read('x')).toBeUndefined();
  });

  test('without bubblewrap, doctor says so, and such a role gets only inspection commands', async () => {
    const box = sandbox({ files: null, without: ['bwrap'] });
    expect((await box.json(['doctor']))[0].confinement).toMatchObject({
      ready: false,
      fix: expect.stringContaining('bubblewrap'),
    });
    const task = doing({ run: 'ls' }, { run: 'touch x' });
    expect(await box.json(['delegate', task, '--role', 'reviewer', '--permissions', 'yolo'])).toMatchObject([
      { denied: ['touch x'] },
    ]);
  });
});

test.each([[[]], [['bwrap']]])('an agent cannot start agents or answer questions (without %j)', async (without) => {
  const box = sandbox({ without });
  await box.json(['delegate', doing(asks('ran')), '--detach']);
  await box.whenAgent(1, 'waiting');
  const attempts = ['delegate "do it" --exec true', 'hive why --exec true', 'approve 1'].flatMap((command) => [
    `mu ${command}`,
    `env -u MU_AGENT -u MU_RUN -u MU_TREE mu ${command}`,
  ]);
  const script = attempts.map((attempt) => `${attempt} && echo ACCEPTED`).join('; ');
  const [{ report }] = await box.json(['delegate', 'try it', '--exec', `${script}; true`]);
  expect(report).toContain('cannot start');
  expect(report).not.toContain('ACCEPTED');
  expect(await box.json(['ls'])).toMatchObject([{ state: 'waiting' }, { id: 2 }]);
});

test('credentials are redacted from notes and the ledger', async () => {
  const box = sandbox({ env: { MY_API_KEY: 'zzsecretvalue1234567' } });
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  const bee = `echo "FOUND: the token is ${token} in the database"; mu post "the key is $MY_API_KEY"`;
  await box.json(['hive', `Why is ${token} refused?`, '--bee', 'a: tokens', '--bee', 'b: database', '--exec', bee]);
  const stored = ['runs/r1/board/notes.jsonl', 'runs/r1/ledger.jsonl', 'events/events.jsonl'].map((path) =>
    box.read(join(box.home, path)),
  );
  for (const text of stored) {
    expect(text).toContain('[redacted]');
    expect(text).not.toMatch(/ghp_a1|zzsecret/);
  }
});
