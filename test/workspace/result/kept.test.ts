// Work that no patch holds is kept, named, and safe from the sweep.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { doing, git, runCommand, sandbox } from '../../support/sandbox.ts';

const files = { 'a.txt': 'one\n', '.gitignore': '*.local\ndist\nnode_modules\n' };
const sweep = async (box, ...flags) => (await box.json(['gc', '--older-than', '0s', ...flags]))[0];
const onSideBranch = `git checkout -qb side; echo s > s; git add s; ${git} commit -qm side; git checkout -q main`;

test('ignored files that a command writes are kept, but not dependency and generated folders', async () => {
  const box = sandbox({ files });
  const command = 'echo notes > a.local; ln -s a.local b.local; mkdir dist node_modules; touch dist/x node_modules/y';
  const { kept, notices } = await runCommand(box, command);
  expect(kept).toEqual(['a.local', 'b.local'].map((name) => join(box.home, 'runs/r1/agents/1/output', name)));
  expect(readFileSync(kept[1], 'utf8')).toBe('notes\n');
  expect(notices).toEqual([expect.stringContaining('Its commands wrote a.local, b.local')]);
});

test('of those, the smallest 10 MB are kept, until the run expires', async () => {
  const box = sandbox({ files });
  const sizes = { small: 10, medium: 4e6, large: 7e6 };
  const writes = Object.entries(sizes).map(([name, bytes]) => `head -c ${bytes} /dev/zero > ${name}.local`);
  const { kept, notices } = await runCommand(box, writes.join(';'));
  expect(kept.map((path) => basename(path))).toEqual(['medium.local', 'small.local']);
  expect(notices[1]).toMatch(/large\.local.*too large/);
  expect((await sweep(box)).runs).toEqual(['r1']);
});

test("what setup and the check write is not the agent's", async () => {
  const box = sandbox({ files });
  const flags = ['--setup', 'touch setup.local', '--check', 'touch check.local'];
  expect((await runCommand(box, 'touch own.local', ...flags)).kept.map((path) => basename(path))).toEqual([
    'own.local',
  ]);
});

test.each([
  ['a side branch', ['fix it', '--exec', onSideBranch]],
  ['a side branch after git gc', ['fix it', '--exec', `${onSideBranch}; git pack-refs --all`]],
  ['a file of an edit tool', [doing({ write: 'notes.local', content: 'x' })]],
])('the sweep leaves a run whose only work is %s', async (_, task) => {
  const box = sandbox({ files });
  const [{ kept }] = await box.json(['delegate', ...task]);
  expect(await sweep(box)).toMatchObject({ runs: [], kept: ['r1'] });
  expect(kept.map(existsSync)).toEqual([true]);
  expect((await sweep(box, '--unapplied')).runs).toEqual(['r1']);
});

test('when the bundle cannot be written, the agent has failed and its worktree is kept', async () => {
  const box = sandbox({ files });
  const realGit = join(box.env.PATH, 'git');
  chmodSync(box.write('../bin/git', `#!/bin/sh\ncase "$*" in *bundle*) exit 1;; esac\nexec ${realGit} "$@"\n`), 0o755);
  const options = { exitCode: 1, env: { PATH: `${box.root}/bin:${box.env.PATH}` } };
  const [agent] = await box.json(['delegate', 'fix it', '--exec', `${onSideBranch}; echo b > b.txt`], options);
  expect(agent).toMatchObject({ state: 'failed', detail: expect.stringContaining('could not be saved') });
  expect(agent.kept).toEqual([agent.cwd]);
  await runCommand(box, 'true');
  expect(box.git('-C', agent.cwd, 'show', 'side:s')).toBe('s\n');
  expect(await box.json(['apply', 1])).toMatchObject([{ files: ['b.txt'] }]);
});

test.each(['kill', 'crash'])("edits in a retained agent's folder join its patch at a %s", async (ending) => {
  const box = sandbox({ files, config: { spares: { idle: '10m' } } });
  const task = ['delegate', doing({ write: 'b.txt', content: 'b' }), '--check', 'touch by-check'];
  const [{ cwd, pid }] = await box.json(task);
  box.write(join(cwd, 'mine.txt'), 'mine');
  if (ending === 'kill') await box.json(['kill', 1]);
  else process.kill(pid, 'SIGKILL');
  await box.whenAgent(1, ({ pid }) => pid === null);
  const [{ patch, check }] = await box.json(['show', 1]);
  expect([patch.files.map(({ path }) => path), check.exitCode]).toEqual([['b.txt', 'mine.txt'], null]);
});

test('a dropped result outlasts the sweep, and comes back whole', async () => {
  const box = sandbox({ files });
  const { kept } = await runCommand(box, `${onSideBranch}; echo b > b.txt`);
  expect(await box.json(['drop', 1])).toMatchObject([{ dropped: true, patch: null, kept: [] }]);
  expect((await box.mu(['apply', 1])).stderr).toContain('mu drop --undo 1');
  expect((await sweep(box)).runs).toEqual([]);
  expect(await box.json(['drop', '--undo', 1])).toMatchObject([{ dropped: false, kept }]);
  await box.json(['apply', 1]);
  expect(box.read('b.txt')).toBe('b\n');
});

test('after seven days, the sweep deletes it', async () => {
  const box = sandbox({ files });
  const { kept } = await runCommand(box, `${onSideBranch}; echo b > b.txt`);
  await box.json(['drop', 1]);
  await box.json(['shutdown']);
  const file = join(box.home, 'agents/1/state.json');
  const record = JSON.parse(box.read(file));
  expect(Math.round((record.undoDrop.until - Date.now()) / 86_400_000)).toBe(7);
  box.write(file, JSON.stringify({ ...record, undoDrop: { ...record.undoDrop, until: Date.now() } }));
  await box.json(['gc']);
  expect([...kept, join(box.home, 'agents/1/patch')].map(existsSync)).toEqual([false, false]);
  expect((await box.mu(['drop', '--undo', 1])).stderr).toContain('gone for good');
});

test('a patch with conflict markers is not applied until they are resolved', async () => {
  const box = sandbox({ files });
  await runCommand(box, 'echo agent > a.txt');
  box.write('a.txt', 'user\n');
  await box.json(['apply', 1, '--markers'], { exitCode: 5 });
  expect(await box.json(['ls'])).toMatchObject([{ patch: { applied: false, unresolved: ['a.txt'] } }]);
  expect((await box.mu(['ls'])).stdout).toContain('conflicts');
  box.write('a.txt', 'both\n');
  expect(await box.json(['ls'])).toMatchObject([{ patch: { applied: true, unresolved: [] } }]);
});
