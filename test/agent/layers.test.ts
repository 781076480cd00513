// A sealed agent has the user's ignored files below its own.
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doing, runCommand, sandbox } from '../support/sandbox.ts';
import { whatWasWarm, whenSpares } from '../support/spares.ts';

const files = { 'src/a.c': 'a\n', '.gitignore': '*.o\n*.local\ndist\ngen\ndata\nnode_modules\n.env\n' };
const warm = { spares: { idle: '10m' }, permissions: { mode: 'yolo' } };

function built(config = {}) {
  const box = sandbox({ files, config: { confinement: 'sealed', ...config } });
  for (const path of ['src/a.o', 'dist/a', 'gen/a', 'node_modules/dep/a']) box.write(path, 'user\n');
  return box;
}

const seesUsers = 'test "$(cat src/a.o dist/* gen/* node_modules/*/* | uniq -c | xargs)" = "4 user"';
const reportOf = async (box, args) => (await box.json(args))[0].report;

describe('layers', { tags: ['system'] }, () => {
  test.each([
    'echo agent | tee src/a.o dist/a gen/a gen/b node_modules/dep/a',
    'rm -r src/a.o dist gen/a node_modules/dep',
    'rm -r src dist gen node_modules; git checkout -q src; mkdir dist gen node_modules; echo agent > gen/b',
  ])('after `%s`, the check, the user and the next agent have the files as they were', async (command) => {
    const box = built();
    const { patch } = await runCommand(box, `set -e; ${seesUsers}; ${command}`, '--check', seesUsers);
    expect([patch, box.read('src/a.o'), box.read('gen/b')]).toEqual([null, 'user\n', undefined]);
    await runCommand(box, seesUsers);
  });

  test('what the check builds is gone for the run without the patch', async () => {
    const args = ['delegate', 'fix it', '--exec', 'touch new', '--check'];
    const check = `${seesUsers} || exit; rm -r gen src/a.o; mkdir gen; echo check > dist/a; test ! -e new`;
    expect(await built().json([...args, check], { exitCode: 1 })).toMatchObject([
      { check: { failsWithoutPatch: false } },
    ]);
  });

  test('the setup command sees them, and the agent sees what it wrote', async () => {
    const setup = `${seesUsers} && echo setup > gen/a`;
    await runCommand(built(), 'grep setup gen/a', '--setup', setup, '--check', 'grep setup gen/a');
  });

  test("of the ignored files, only those that the agent wrote are kept, and the user's own apart", async () => {
    const box = built();
    for (const path of ['.env', 'same.local']) box.write(path, 'user\n');
    box.write('.worktreeinclude', '.env\n');
    const { kept } = await runCommand(box, 'cat same.local; echo agent | tee -a .env gen/a dist/a; rm src/a.o');
    expect(kept.map((path) => path.split('/1/').at(-1))).toEqual(['ignored/.env', 'output/gen/a']);
  });

  test('they are saved when its runner dies', async () => {
    const box = built(warm);
    const task = doing({ run: 'echo agent | tee gen/b src/a.c; rm -r dist' }, { say: 'written' }, { hang: true });
    await box.json(['delegate', task, '--detach']);
    process.kill((await box.whenAgent(1, ({ recent }) => recent.includes('written'))).pid, 'SIGKILL');
    const [{ patch, kept }] = await box.json(['wait', 1], { exitCode: 1 });
    expect([patch.files.map(({ path }) => path), kept.map((path) => basename(path))]).toEqual([['src/a.c'], ['b']]);
  });

  test('a spare serves what the user has built since it started, and an older agent keeps what it had', async () => {
    const box = built(warm);
    const look = doing({ run: 'cat dist/a' });
    await box.json(['delegate', look]);
    const earlier = await whenSpares(box);
    box.write('dist/a', 'later\n');
    expect([await reportOf(box, ['delegate', look]), whatWasWarm(box, 2, earlier)]).toEqual(['later', 'backend']);
    expect(await reportOf(box, ['resume', 1, look])).not.toContain('later');
  });

  test("a resumed agent has its own files after a check has replaced them, and the user's edits", async () => {
    const box = built(warm);
    const task = doing({ run: 'echo agent > dist/a; rm -r gen; cat src/a.c mine; true' });
    const [{ cwd }] = await box.json(['delegate', task, '--check', 'sed -i s/a/check/ src/a.c dist/a']);
    box.write(join(cwd, 'mine'), 'mine\n');
    const again = doing({ run: 'echo more >> src/a.c; cat dist/a src/a.c mine gen/a 2>/dev/null | xargs' });
    expect(await reportOf(box, ['resume', 1, again])).toContain('agent a more mine');
    expect((await box.mu(['diff', 1])).stdout).toContain('+more');
  });

  test('a folder that it may write for real stays so', async () => {
    const box = built(warm);
    await box.json(['delegate', doing({ run: 'echo agent | tee gen/a' }), '--allow', `write ${box.repo}/gen`]);
    expect(box.read('gen/a')).toBe('agent\n');
  });

  test('beyond the limit, build folders are empty and data is read-only, and both are named', async () => {
    const box = built({ ...warm, worktree: { copy_gib: 0.0001 } });
    for (const path of ['dist/big', 'data/big', 'data/.env']) box.write(path, 'x'.repeat(200_000));
    const run = 'touch data/new 2>/dev/null; echo $(ls dist data/*) $(cat data/big data/.env 2>/dev/null | wc -c)';
    const [{ report, notices }] = await box.json(['delegate', doing({ run })]);
    expect(report).toBe('data/big dist: 200000');
    expect(notices.join()).toMatch(/starts without dist,.*read but not write data,/);
  });
});
