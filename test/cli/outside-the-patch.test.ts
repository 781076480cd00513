// Work that a patch cannot hold is never dropped in silence.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { doing, sandbox } from '../support/sandbox.ts';

const files = { 'a.txt': 'bad\n', '.gitignore': '.env*\n.vscode\ndist\n', '.worktreeinclude': '.env*\n' };
const keptAside = (box, path) => box.read(join(box.home, 'agents/1/ignored', path));

test('edits to ignored files are kept aside and named, and what a build writes is not', async () => {
  const box = sandbox({ files });
  for (const name of ['.env', '.env.local']) box.write(name, 'A=1\n');
  const steps = [
    { write: '.vscode/launch.json', content: '{}' },
    { write: 'b.txt', content: 'in the patch' },
    { run: 'echo B=2 >> .env; mkdir dist; touch dist/built' },
  ];
  const [{ notices, patch }] = await box.json(['delegate', doing(...steps), '--permissions', 'yolo']);
  expect(patch.files).toMatchObject([{ path: 'b.txt' }]);
  expect(notices).toEqual([expect.stringMatching(/^Git ignores \.vscode\/launch\.json, \.env, so .*1\/ignored\.$/)]);
  expect([keptAside(box, '.vscode/launch.json'), keptAside(box, '.env')]).toEqual(['{}', 'A=1\nB=2\n']);
});

test('they are kept when the runner dies, too', async () => {
  const box = sandbox({ files });
  await box.json([
    'delegate',
    doing({ write: '.env', content: 'new' }, { say: 'written' }, { hang: true }),
    '--detach',
  ]);
  const { pid } = await box.whenAgent(1, ({ recent }) => recent);
  process.kill(pid, 'SIGKILL');
  const [{ notices }] = await box.json(['wait', 1], { exitCode: 1 });
  expect([notices.length, keptAside(box, '.env')]).toEqual([1, 'new']);
});

test('a check that passes by changing files says so', async () => {
  const box = sandbox({ files });
  const check = 'echo good > a.txt; touch report; cp .gitignore x && mv x .gitignore';
  const [{ notices }] = await box.json(['delegate', 'fix it', '--exec', 'echo b > b.txt', '--check', check]);
  expect(notices).toEqual([expect.stringContaining('The check itself changed a.txt, which')]);
});

test('work in place that nobody asked for is announced at the start', async () => {
  const box = sandbox({ files: null });
  const { stderr } = await box.mu(['delegate', 'fix it', '--exec', 'true', '--detach']);
  expect(stderr).toContain('Your own files will be edited, because this folder is not in a git repository.');
});
