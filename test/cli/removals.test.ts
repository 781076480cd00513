import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { doing, sandbox } from '../support/sandbox.ts';

const files = {
  '.gitignore': '.env\n*.db\nnode_modules\ndist\n*.pyc\n',
  'a.txt': 'one\n',
  'src/b.txt': '',
  'old/c.txt': '',
};
const ignored = ['.env', 'src/local.db', 'node_modules/x/index.js', 'dist/app.js', 'src/__pycache__/b.pyc'];

function project(options = {}) {
  const box = sandbox({ files, ...options });
  for (const path of [...ignored, 'notes.txt']) box.write(path, 'mine\n');
  return box;
}

const script = (steps) => doing(...steps.map((step) => (typeof step === 'string' ? { run: step } : step)));

/** What an in-place agent was denied, since nobody could be asked. */
async function denied(box, steps, flags = ['--isolation', 'shared']) {
  const { stdout } = await box.mu(['delegate', script(steps), ...flags, '--json']);
  return JSON.parse(stdout).denied;
}

test('every way to discard an ignored file is asked about', async () => {
  const box = project();
  symlinkSync('.env', join(box.repo, 'link'));
  const commands = [
    ...['rm .env', 'rm -f .en?', 'unlink .env', 'rm -rf src', 'cd src && rm *.db', 'git clean -fdx'],
    ...["find . -name '*.db' -delete", 'find . -name src -exec rm -r {} +', 'find . -iname .ENV -exec rm {} +'],
    ...['mv a.txt .env', 'cp a.txt .env', 'ln -sf a.txt .env', 'mv src gone && rm -r gone'],
    ...[': > .env', 'echo x &> link', 'echo x | tee .env', 'truncate -s 0 .env'],
  ];
  expect(await denied(box, [...commands, { write: '.env', content: '' }])).toEqual([...commands, 'Write .env']);
  expect([box.read('.env'), box.read('src/local.db')]).toEqual(['mine\n', 'mine\n']);
});

test('everyday clean-ups are not asked about', async () => {
  const box = project();
  symlinkSync('.env', join(box.repo, 'link'));
  const steps = [
    ...["find . -name '*.pyc' -delete", 'rm -rf node_modules dist src/__pycache__', 'rm link'],
    ...['echo two > a.txt', 'rm a.txt notes.txt', 'rm -r old', 'echo more >> .env', 'cp -n src/b.txt .env'],
    ...['mv .env .env.off', 'mv .env.off .env', 'mkdir t && echo 1 > t/test.db', 'echo 2 > t/test.db', 'rm -r t'],
    ...[{ write: 'test.sh', content: 'echo 1 > made.db' }, 'sh test.sh', 'rm made.db test.sh'],
  ];
  expect(await denied(box, steps)).toEqual([]);
  expect(['.env', 'a.txt', 'made.db'].map(box.read)).toEqual(['mine\nmore\n', undefined, undefined]);
});

test("a file that the agent has edited is still the user's", async () => {
  expect(await denied(project(), ['sed -i s/mine/ours/ .env', 'rm .env'])).toEqual(['rm .env']);
});

test('mid-rebase, the snapshot holds untracked files, and an ignored one is asked about', async () => {
  const box = project();
  for (const branch of ['side', 'main']) {
    box.git('checkout', '-q', '-B', branch, 'main');
    box.write('a.txt', `${branch}\n`);
    box.git('commit', '-qam', branch);
  }
  expect(() => box.git('rebase', 'side')).toThrow();
  expect(await denied(box, ['rm notes.txt', 'rm .env'], [])).toEqual(['rm .env']);
  expect((await box.mu(['diff', 1])).stdout).toMatch(/notes.txt[\s\S]*-mine/);
});

test('a file that the user makes while the agent waits is asked about, and a person can approve', async () => {
  const box = project();
  await box.json([
    'delegate',
    script(['node -e 0', 'rm late.txt', { say: 'Removed.' }]),
    '--isolation',
    'shared',
    '--detach',
  ]);
  await box.whenAgent(1, 'waiting');
  box.write('late.txt', 'mine\n');
  await box.json(['approve', 1]);
  const { question } = await box.whenAgent(1, ({ question }) => question?.title === 'rm late.txt');
  expect(question.why).toBe('it discards late.txt, of which there is no copy');
  await box.json(['approve', 1]);
  await box.json(['wait', 1]);
  expect(box.read('late.txt')).toBeUndefined();
});

test('outside a repository, only what the agent made or a tool generates may go', async () => {
  const steps = ['rm notes.txt', 'echo x > new.txt', 'rm -r new.txt dist', 'mv notes.txt renamed.txt'];
  expect(await denied(project({ files: null }), steps, [])).toEqual(['rm notes.txt']);
});

test('an isolated agent is asked only about an additional directory', async () => {
  const box = project();
  const extra = join(box.root, 'extra');
  mkdirSync(extra);
  box.write(join(extra, 'data.csv'), 'mine\n');
  const steps = ['rm -rf src .env', `rm ${extra}/data.csv`];
  expect(await denied(box, steps, ['--additional-directory', extra])).toEqual([steps[1]]);
});

test('--allow and yolo let a removal through', async () => {
  const box = project();
  expect(await denied(box, ['rm .env'], ['--isolation', 'shared', '--allow', 'rm *'])).toEqual([]);
  expect(await denied(box, ['rm -r src'], ['--isolation', 'shared', '--permissions', 'yolo'])).toEqual([]);
  expect(['.env', 'src/local.db'].map(box.read)).toEqual([undefined, undefined]);
});

test("a chat's primary may remove what git holds or it made, but not the user's uncommitted work", async () => {
  const box = project();
  box.write('a.txt', 'edited\n');
  const own = ['echo x > src/b.txt', 'rm src/b.txt', 'touch new.txt', 'rm -r new.txt old'];
  await box.mu(['-p', script(['rm .env', 'rm notes.txt', 'rm a.txt', ...own])]);
  expect(['.env', 'notes.txt', 'a.txt'].map(box.read)).toEqual(['mine\n', 'mine\n', 'edited\n']);
  expect(['src/b.txt', 'new.txt', 'old/c.txt'].map(box.read)).toEqual([undefined, undefined, undefined]);
});
