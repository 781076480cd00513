/** @module-tag system */
// What is promised of an agent's work holds in a seal as outside, and when another process or agent takes it up.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doing, git, sandbox, scripted, scriptedAgent } from '../support/sandbox.ts';

const write = (path, content = path) => ({ write: path, content });
const looksOnly = {
  update: { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Read', kind: 'read', status: 'completed' },
};
const files = {
  'a.txt': 'one\n',
  '.gitignore': 'node_modules\nbuild\n*.local\n',
  'test/a.sh': 'grep -q one a.txt\n',
  'test/b.sh': 'true\n',
};
const allTests = 'for one in test/*.sh; do sh $one || exit; done';
const keptOf = ({ kept }) => kept.map((path) => path.replace(/.*agents\/\d+\//, '').replace(/-\d+/, ''));

function boxFor(confinement, { mode = 'yolo', env = {} } = {}) {
  const backend = { ...scripted('--reopens'), ...(confinement === 'sealed' && { allow: [`read ${scriptedAgent}`] }) };
  const config = { backends: { scripted: backend }, permissions: { mode } };
  const box = sandbox({ config, files, env: { SCRIPTED_LOG: '', ...env } });
  box.write('node_modules/dep/index.js', 'theirs\n');
  return box;
}

describe.each(['sealed', 'open'])('%s', (confinement) => {
  test('work outside the patch outlasts a death in the check, a resume elsewhere, a drop and a sweep', async () => {
    const box = boxFor(confinement);
    const branching = `git switch -qc side && ${git} commit -qm side --allow-empty && git switch -q main`;
    const steps = [write('b.txt'), write('build/notes'), { run: `echo x > x.local; ${branching}` }, { say: 'First.' }];
    await box.json(['delegate', doing(...steps), '--check', 'touch junk; test -e go || sleep 600', '--detach']);
    const { pid, ...checking } = await box.whenAgent(1, ({ activity }) => activity?.startsWith('check'));
    expect(checking.confinement === 'sealed').toBe(confinement === 'sealed');
    process.kill(pid, 'SIGKILL');
    expect(await box.json(['wait', 1], { exitCode: 1 })).toMatchObject([{ check: { exitCode: null } }]);
    await box.json(['delegate', 'Hold its worktree.', '--exec', 'sleep 600', '--detach']);
    await box.whenAgent(2, 'running');
    const [agent] = await box.json(['resume', 1, doing(write('go'), { read: 'build/notes' })]);
    const kept = ['commits.bundle', 'ignored/build/notes', 'output/x.local'];
    expect([agent.report, keptOf(agent)]).toEqual([expect.stringMatching(/First\..*build\/notes/s), kept]);
    expect(agent.patch.files).toMatchObject([{ path: 'b.txt' }, { path: 'go' }]);
    await box.json(['drop', 1]);
    await box.json(['gc', '--older-than', '0s']);
    await box.json(['drop', '--undo', 1]);
    await box.json(['apply', 1]);
    await box.json(['gc', '--older-than', '0s']);
    expect(keptOf((await box.json(['show', 1]))[0])).toEqual(kept);
  });

  test.each([
    ['an edit of a dependency', 'echo ours > node_modules/dep/index.js', 'grep ours node_modules/dep/index.js'],
    ['a deleted dependency', 'rm -r node_modules', 'test ! -e node_modules/dep'],
    ['a new ignored file', 'touch x.local', 'test -e x.local'],
  ])('the check does not see %s, after a retry either', async (_, run, check) => {
    const box = boxFor(confinement);
    const failure = [{ reason: 'check', check: { failsWithoutPatch: true } }];
    const task = doing(write('b.txt'), { run });
    expect(await box.json(['delegate', task, '--check', check], { exitCode: 1 })).toMatchObject(failure);
    expect(await box.json(['retry'], { exitCode: 1 })).toMatchObject(failure);
    expect(box.read('node_modules/dep/index.js')).toBe('theirs\n');
  });

  test("a patch that stashed the user's work is held, also after a resume", async () => {
    const box = boxFor(confinement);
    box.write('a.txt', 'edited\n');
    box.write('new.txt', 'new\n');
    await box.json(['delegate', doing({ run: `${git} stash -u` }, write('b.txt'))]);
    expect((await box.mu(['resume', 1, 'Go on.', '--apply'])).exitCode).toBe(5);
    expect([box.read('a.txt'), box.read('new.txt'), box.read('b.txt')]).toEqual(['edited\n', 'new\n', undefined]);
  });

  test('a deleted test holds the patch of an agent that goes on from it, until the test is back', async () => {
    const box = boxFor(confinement);
    const weakening = doing({ run: 'rm test/a.sh; echo two > a.txt' });
    expect(await box.json(['delegate', weakening, '--check', allTests])).toMatchObject([
      { check: { weakened: ['test/a.sh'] } },
    ]);
    expect((await box.mu(['delegate', doing(write('b.txt')), '--from', 1, '--apply'])).exitCode).toBe(5);
    const mending = doing({ run: 'git checkout test/a.sh; echo one >> a.txt' });
    await box.json(['delegate', mending, '--from', 1, '--check', allTests, '--apply']);
    expect(box.read('a.txt')).toBe('two\none\n');
  });

  test('no credential that an agent or its check prints is stored, over a retry and mu check', async () => {
    const token = 'correct-horse-battery';
    const box = boxFor(confinement, { env: { SHOP_TOKEN: token } });
    box.write('token.txt', token);
    const check = 'cat token.txt; false';
    await box.json(['delegate', doing(write('b.txt'), { read: 'token.txt' }), '--check', check], { exitCode: 1 });
    await box.json(['retry'], { exitCode: 1 });
    await box.mu(['check', 1]);
    const stored = ['events.jsonl', 'state.json', 'report.md', 'next.md'].map((name) =>
      box.read(join(box.home, 'agents/1', name)),
    );
    expect(stored.join()).toContain('[redacted]');
    expect(stored.join()).not.toContain(token);
  });
});

test('a step that puts back the test which the step before it deleted is not held', async () => {
  const box = boxFor('open');
  const tasks = [
    doing({ run: 'rm test/a.sh; echo two > a.txt' }),
    doing({ run: 'git checkout test; echo one >> a.txt' }),
  ];
  await box.json(['delegate', ...tasks, '--chain', '--check', allTests]);
  await box.json(['resume', 2, 'Go on.', '--apply']);
  expect(box.read('a.txt')).toBe('two\none\n');
});

test.each([
  ['exit', [looksOnly]],
  ['denied', [{ run: 'git push' }]],
])("an agent that adds nothing to another's work fails with %s, as it would alone", async (reason, steps) => {
  const box = boxFor('open', { mode: 'auto' });
  const tasks = [doing(write('b.txt')), doing(...steps)];
  expect(await box.json(['delegate', ...tasks, '--chain'], { exitCode: 1 })).toMatchObject([{}, { reason }]);
  expect(await box.json(['delegate', tasks[1], '--from', 1], { exitCode: 1 })).toMatchObject([{ reason }]);
});

test('a retry adds to the report', async () => {
  const box = boxFor('open');
  await box.json(['delegate', doing({ say: 'All that I found.' }, { error: { message: 'It broke.' } })], {
    exitCode: 1,
  });
  expect(await box.json(['retry'])).toMatchObject([{ report: 'All that I found.\n\nok' }]);
});

describe('the source of an agent that was started --from it', () => {
  const isApplied = async (box) => (await box.json(['show', 1]))[0].patch.applied;

  test.each(['its files', 'newer files'])('is applied and undone with that agent, which ran on %s', async (how) => {
    const box = boxFor('open');
    await box.json(['delegate', doing(write('a.txt', 'two\n'))]);
    if (how === 'newer files') {
      await box.json(['shutdown']);
      rmSync(join(box.home, 'repos'), { recursive: true });
      box.write('new.txt', '');
    }
    await box.json(['delegate', doing(write('a.txt', 'three\n')), '--from', 1]);
    await box.json(['delegate', doing(write('a.txt', 'four\n')), '--from', 2, '--apply']);
    expect(await isApplied(box)).toBe(true);
    expect(await box.json(['apply', 1])).toMatchObject([{ outcome: 'already' }]);
    await box.json(['apply', 3, '--undo']);
    expect([await isApplied(box), box.read('a.txt')]).toEqual([false, 'one\n']);
  });

  test('is not applied with it once it has gone on', async () => {
    const box = boxFor('open');
    await box.json(['delegate', doing(write('b.txt'))]);
    await box.json(['delegate', doing(write('c.txt')), '--from', 1]);
    await box.json(['resume', 1, doing(write('d.txt'))]);
    await box.json(['resume', 2, doing(write('e.txt')), '--apply']);
    expect(await isApplied(box)).toBe(false);
  });

  test('outlasts a sweep, although it is applied, until that agent is applied too', async () => {
    const box = boxFor('open');
    await box.json(['delegate', doing(write('a.txt', 'two\n'))]);
    await box.json(['delegate', doing(write('a.txt', 'three\n')), '--from', 1]);
    await box.json(['apply', 1]);
    await box.json(['gc', '--older-than', '0s']);
    await box.json(['apply', 2]);
    expect(box.read('a.txt')).toBe('three\n');
  });

  test('comes in once with two such agents', async () => {
    const box = boxFor('open');
    await box.json(['delegate', doing(write('a.txt', 'two\n'))]);
    await box.json(['delegate', doing(write('a.txt', 'three\n')), '--from', 1, '--apply']);
    await box.json(['delegate', doing(write('b.txt')), '--from', 1, '--apply']);
    expect([box.read('a.txt'), box.read('b.txt')]).toEqual(['three\n', 'b.txt']);
  });
});
