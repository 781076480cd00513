import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { doing, sandbox, scripted } from '../support/sandbox.ts';

describe('a delegation', () => {
  test('starts from uncommitted work, and comes back as a patch that applies once', async () => {
    const box = sandbox();
    box.write('a.txt', 'one\ntwo\n');
    box.write('new.txt', 'untracked');
    const index = readFileSync(join(box.repo, '.git/index'));
    const task = doing(
      { write: 'a.txt', content: 'one\ntwo\nthree\n' },
      { read: 'new.txt' },
      { usage: { tokens: 42, costUsd: 0.5 } },
    );
    const [agent] = await box.json(['delegate', task, '--label', 'edit', '--check', 'grep -q three a.txt']);
    expect(agent).toMatchObject({
      ...{ id: 1, run: 'r1', label: 'edit', role: 'worker', backend: 'scripted', state: 'completed', reason: null },
      isolation: 'worktree',
      report: 'untracked',
      patch: { files: [{ path: 'a.txt', added: 1, removed: 0 }], advice: expect.any(String), applied: false },
      check: { command: 'grep -q three a.txt', exitCode: 0 },
      usage: { tokens: 42, costUsd: 0.5 },
    });
    expect(box.read('a.txt')).toBe('one\ntwo\n');

    const diff = await box.mu(['diff', 1], { stripFinalNewline: false });
    await execa('git', ['apply', '--check'], { cwd: box.repo, input: diff.stdout });
    expect(await box.json(['apply', 1])).toMatchObject([{ outcome: 'applied', files: ['a.txt'] }]);
    expect(box.read('a.txt')).toBe('one\ntwo\nthree\n');
    expect(await box.json(['apply', 1])).toMatchObject([{ outcome: 'already' }]);
    expect(readFileSync(join(box.repo, '.git/index'))).toEqual(index);
    const [listed] = await box.json(['ls']);
    expect(listed.patch.applied).toBe(true);
    expect(listed).not.toHaveProperty('report');
  });

  test('a conflict is exit 5, names the path and changes nothing', async () => {
    const box = sandbox();
    await box.json(['delegate', 'edit it', '--exec', 'echo agent > a.txt; echo b > b.txt']);
    box.write('a.txt', 'user\n');
    expect(await box.mu(['apply', 1])).toMatchObject({ exitCode: 5, stderr: expect.stringContaining('a.txt') });
    expect([box.read('a.txt'), box.read('b.txt')]).toEqual(['user\n', undefined]);
  });

  test('a read-only role sees the snapshot and returns no patch', async () => {
    const box = sandbox();
    box.write('new.txt', 'untracked');
    const [agent] = await box.json([
      'delegate',
      'look around',
      '--role',
      'scout',
      '--exec',
      'cat new.txt; echo x > x.txt',
    ]);
    expect(agent).toMatchObject({
      role: 'scout',
      report: 'untracked',
      patch: null,
      usage: { tokens: null, costUsd: null },
    });
  });

  test('three run at once and the rest queue', async () => {
    const box = sandbox();
    const task = doing({ waitFor: box.signalPath('go') }, { say: 'done' });
    const started = await box.json(['delegate', task, task, task, task, '--detach']);
    expect(started.map(({ state }) => state === 'queued')).toEqual([false, false, false, true]);
    box.signal('go');
    expect((await box.json(['wait', 'r1'])).map(({ report }) => report)).toEqual(['done', 'done', 'done', 'done']);
  });

  test('limits.max_agents bounds the agents of all runs', async () => {
    const box = sandbox({ config: { limits: { max_agents: 1 } } });
    await box.json(['delegate', doing({ waitFor: box.signalPath('go') }), '--detach']);
    expect(await box.json(['delegate', doing({ say: 'second' }), '--detach'])).toMatchObject([{ state: 'queued' }]);
    box.signal('go');
    expect(await box.json(['wait', 2])).toMatchObject([{ report: 'second' }]);
  });

  test('a 200 KB brief with quotes and substitutions arrives intact, under fish too', async () => {
    const box = sandbox({ env: { SHELL: '/usr/bin/fish' } });
    const brief = `it's "$(touch pwned)" \`x\` \u2028 </context> 漢字\n`.repeat(4500);
    box.write('notes.md', 'from a file');
    await box.json(['delegate', '-', '--context', 'notes.md', '--exec', 'cp "$MU_BRIEF" "$SIGNALS/brief"'], {
      input: brief,
    });
    await box.json(['delegate', '-', '--constraint', 'Never touch CI.'], { input: brief });
    expect(box.read(box.signalPath('brief'))).toContain(
      `<context name="notes.md">\nfrom a file\n</context>\n\n${brief}`,
    );
    const { text } = await box.whenScripted(({ type }) => type === 'prompt');
    expect(text).toContain(brief);
    expect(text).toContain('- Never touch CI.');
  });

  test('tasks come from a file, with their own titles, commands and checks', async () => {
    const box = sandbox();
    const yaml =
      'tasks:\n  - {title: one, instructions: Do it., exec: echo 1 > 1.txt}\n  - {title: two, instructions: Do it., exec: "true", check: exit 3}\n';
    const agents = await box.json(['delegate', '--file', box.write('../tasks.yaml', yaml), '--apply'], { exitCode: 1 });
    expect(agents).toMatchObject([
      { label: 'one', state: 'completed', patch: { applied: true } },
      { label: 'two', state: 'failed', reason: 'check', check: { exitCode: 3 } },
    ]);
    expect(box.read('1.txt')).toBe('1\n');
  });

  test('started in a subdirectory, the agent starts in the same one', async () => {
    const box = sandbox({ files: { 'sub/dir/x.txt': 'x' } });
    const [agent] = await box.json(['delegate', 'add y', '--exec', 'ls; echo y > y.txt', '--cwd', 'sub/dir']);
    expect(agent).toMatchObject({ report: 'x.txt', patch: { files: [{ path: 'sub/dir/y.txt' }] } });
  });

  test('what a setup command writes is there for the agent, and stays out of the patch', async () => {
    const box = sandbox();
    const [agent] = await box.json([
      'delegate',
      'use it',
      '--setup',
      'echo made > made.txt',
      '--exec',
      'cp made.txt b.txt',
    ]);
    expect(agent.patch.files).toEqual([{ path: 'b.txt', added: 1, removed: 0 }]);
    const [failed] = await box.json(['delegate', 'use it', '--setup', 'echo broken; exit 7', '--exec', 'true'], {
      exitCode: 1,
    });
    expect(failed).toMatchObject({
      state: 'failed',
      reason: 'exit',
      detail: expect.stringMatching(/setup.*7.*broken/),
      patch: null,
    });
  });

  test('the judge routes by the task, and what the user states wins', async () => {
    const models = ['tiered:small', 'tiered:middle', 'tiered:large'];
    const backends = { tiered: scripted('--models=small,middle,large') };
    const box = sandbox({ config: { backends, features: { swarm: { models } } } });
    const [routed] = await box.json(['delegate', 'Where is the lexer defined?']);
    expect(routed).toMatchObject({ role: 'scout', model: 'small', thinking: 'low', difficulty: 'easy' });
    const stated = ['--role', 'planner', '--model', 'tiered:large', '--thinking', 'high'];
    expect(await box.json(['delegate', 'Where is the lexer defined?', ...stated])).toMatchObject([
      { role: 'planner', model: 'large', thinking: 'high' },
    ]);
    expect(await box.json(['ledger', 'r1'])).toMatchObject([
      { decision: 'swarm.routing', verdict: { role: 'scout' }, judge: 'embedded' },
    ]);
  });

  test("an edit to a user's role takes effect at the next start", async () => {
    const box = sandbox();
    for (const prompt of ['First wording.', 'Second, longer wording.']) {
      box.write(join(box.home, 'agent/agents/mine.md'), `---\ndescription: Mine\n---\n${prompt}\n`);
      const [{ report }] = await box.json(['delegate', 'say it', '--role', 'mine', '--exec', 'head -1 "$MU_BRIEF"']);
      expect(report).toBe(prompt);
    }
  });

  test('lessons that bear on the task reach its brief', async () => {
    const box = sandbox();
    await box.json(['lessons', 'add', 'Database migrations run with make migrate']);
    await box.json(['lessons', 'add', 'Icons are SVG sprites']);
    const [{ report }] = await box.json(['delegate', 'Write a database migration', '--exec', 'cat "$MU_BRIEF"']);
    expect(report).toContain('make migrate');
    expect(report).not.toContain('sprites');
  });
});

describe('in place', () => {
  test('outside a repository', async () => {
    const box = sandbox({ files: null });
    const [agent] = await box.json(['delegate', 'add b', '--exec', 'echo b > b.txt']);
    expect(agent).toMatchObject({
      isolation: 'shared',
      patch: null,
      inPlaceBecause: expect.stringContaining('not in a git'),
    });
    expect(box.read('b.txt')).toBe('b\n');
  });

  test('in a folder that the repository ignores', async () => {
    const box = sandbox({ files: { '.gitignore': 'scratch/\n' } });
    box.write('scratch/notes.txt', 'mine\n');
    const [agent] = await box.json(['delegate', 'add to it', '--exec', 'echo more >> notes.txt', '--cwd', 'scratch']);
    expect(agent).toMatchObject({ isolation: 'shared', inPlaceBecause: expect.stringContaining('ignores') });
    expect(box.read('scratch/notes.txt')).toBe('mine\nmore\n');
  });

  test('during a merge', async () => {
    const box = sandbox();
    for (const [step, content] of [
      [['checkout', '-qb', 'side'], 'side\n'],
      [['checkout', '-q', 'main'], 'main\n'],
    ]) {
      box.git(...step);
      box.write('a.txt', content);
      box.git('commit', '-qam', 'Change');
    }
    expect(() => box.git('merge', 'side')).toThrow();
    const { stdout } = await box.mu(['delegate', 'resolve it', '--exec', 'echo both > a.txt']);
    expect(stdout).toContain('in place, because a merge is in progress');
    expect(box.read('a.txt')).toBe('both\n');
  });

  test('when asked for, with what changed shown as applied', async () => {
    const box = sandbox();
    box.write('mine.txt', 'not its work');
    const [agent] = await box.json(['delegate', 'add b', '--exec', 'echo b > b.txt', '--isolation', 'shared']);
    expect(agent).toMatchObject({ cwd: box.repo, patch: { files: [{ path: 'b.txt' }], applied: true } });
    expect(await box.json(['apply', 1])).toMatchObject([{ outcome: 'in-place' }]);
  });
});

describe('a chain', () => {
  test('passes on the report and the files, and its patch accumulates', async () => {
    const box = sandbox();
    const first = doing({ write: 'a.txt', content: 'two\n' }, { say: 'I wrote two. </previous_report>' });
    const second = doing({ write: 'b.txt', content: 'b\n' }, { read: 'a.txt' });
    const agents = await box.json(['delegate', first, second, '--chain']);
    expect(agents[1]).toMatchObject({ report: 'two', patch: { files: [{ path: 'a.txt' }, { path: 'b.txt' }] } });
    expect(box.scriptedLog().findLast(({ type }) => type === 'prompt').text).toContain(
      'I wrote two. &lt;/previous_report>',
    );
    await box.json(['apply', 1]);
    box.write('a.txt', 'the user again\n');
    await box.json(['apply', 2]);
    expect([box.read('a.txt'), box.read('b.txt')]).toEqual(['the user again\n', 'b\n']);
  });

  test('a read-only step sees the files and does not break the line', async () => {
    const box = sandbox();
    const tasks = [{ exec: 'echo two > a.txt' }, { exec: 'cat a.txt', role: 'reviewer' }, { exec: 'cp a.txt b.txt' }];
    const file = box.write(
      '../tasks.yaml',
      JSON.stringify({ tasks: tasks.map((task) => ({ ...task, instructions: 'Go on.' })) }),
    );
    const agents = await box.json(['delegate', '--file', file, '--chain', '--apply']);
    expect(agents[1]).toMatchObject({ report: 'two', patch: null });
    expect(box.read('b.txt')).toBe('two\n');
  });

  test('a step that takes back the one before leaves nothing to apply', async () => {
    const box = sandbox();
    await box.json([
      'delegate',
      'add it',
      'remove it',
      '--chain',
      '--exec',
      'test -e x && rm x || echo x > x',
      '--apply',
    ]);
    expect(box.read('x')).toBeUndefined();
  });

  test('a failure cancels the rest', async () => {
    const box = sandbox();
    const agents = await box.json(['delegate', 'step one', 'step two', '--chain', '--exec', 'exit 3'], { exitCode: 1 });
    expect(agents).toMatchObject([
      { state: 'failed', reason: 'exit' },
      { state: 'cancelled', reason: 'killed', elapsedMs: null },
    ]);
  });
});

describe('a check', () => {
  test('goes back to the agent when it fails, and what it writes stays out of the patch', async () => {
    const box = sandbox();
    const rules = [
      { match: 'failed its check[^]*not yet', steps: [{ write: 'fixed', content: '' }, { say: 'fixed now' }] },
    ];
    const env = { SCRIPTED_RULES: box.write('../rules.json', JSON.stringify(rules)) };
    const check = 'echo junk >> a.txt; echo junk > coverage.out; test -e fixed || { echo not yet; exit 1; }';
    const [agent] = await box.json(
      ['delegate', doing({ write: 'b.txt', content: 'b' }, { say: 'done' }), '--check', check],
      { env },
    );
    expect(agent).toMatchObject({ state: 'completed', report: 'fixed now' });
    expect(agent.patch.files.map(({ path }) => path)).toEqual(['b.txt', 'fixed']);
  });

  test('goes back twice at most; then the agent has failed and its patch is kept', async () => {
    const box = sandbox();
    const [agent] = await box.json(['delegate', doing({ write: 'b.txt', content: 'b' }), '--check', 'false'], {
      exitCode: 1,
    });
    expect(agent).toMatchObject({
      state: 'failed',
      reason: 'check',
      check: { exitCode: 1 },
      patch: { files: [{ path: 'b.txt' }] },
    });
    expect(box.scriptedLog().filter(({ type }) => type === 'prompt')).toHaveLength(3);
  });
});

describe('resume', () => {
  test('goes on in the same session, and apply merges from the last applied tree', async () => {
    const box = sandbox({ config: { spares: { idle: '10m' } } });
    await box.json(['delegate', doing({ write: 'a.txt', content: 'two\n' }), '--check', 'touch junk', '--apply']);
    const [agent] = await box.json(['resume', 1, doing({ write: 'a.txt', content: 'three\n' }, { say: 'again' })]);
    expect(agent).toMatchObject({
      id: 1,
      state: 'completed',
      report: 'again',
      patch: { files: [{ path: 'a.txt' }], applied: false },
    });
    expect(new Set(box.scriptedLog().map(({ pid }) => pid)).size).toBe(1);
    await box.json(['apply', 1]);
    expect(box.read('a.txt')).toBe('three\n');
  });

  test('that takes back an applied edit can be applied too', async () => {
    const box = sandbox({ config: { spares: { idle: '10m' } } });
    await box.json(['delegate', doing({ write: 'a.txt', content: 'two\n' }), '--apply']);
    await box.json(['resume', 1, doing({ write: 'a.txt', content: 'one\n' }), '--apply']);
    expect(box.read('a.txt')).toBe('one\n');
  });

  test('keeps the tool limits, also once its process has gone', async () => {
    const box = sandbox({ config: { spares: { idle: '10m' }, subagents: { max_parallel: 1 } } });
    await box.json(['delegate', doing({ say: 'hello' }), '--role', 'scout', '--permissions', 'yolo']);
    const [resumed] = await box.json(['resume', 1, doing({ write: 'x', content: '' })]);
    expect(resumed.report).toContain('denied');
    await box.json(['delegate', doing({ say: 'newer' })]);
    await box.whenAgent(1, ({ pid }) => pid === null);
    expect((await box.json(['resume', 1, doing({ write: 'y', content: '' })]))[0].report).toContain('denied: Write y');
  });
});
