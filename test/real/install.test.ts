// mu as users get it: installed outside the checkout, on two versions of Node, and run by a user who is not root.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { adapterFolder } from '../../lib/backends/locate.ts';
import { cleanPath } from '../support/clean-path.js';
import { checkout } from '../support/sandbox.ts';
import { cache, nodeFolder } from './support/install.ts';
import { realSandbox } from './support/real-sandbox.ts';

const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
let shared: string;

/** Another user may be unable to read the checkout, so all that mu needs is copied out of it. */
beforeAll(async () => {
  shared = realpathSync(mkdtempSync(join(tmpdir(), 'mu-install-')));
  const newer = realpathSync(join(nodeFolder, 'node'));
  const copy = (from, to) => execa('cp', ['-a', realpathSync(from), join(shared, to)]);
  await Promise.all([copy(cleanPath(), 'path'), copy(adapterFolder(cache, 'gemini'), 'gemini')]);
  if (newer.includes('/.cache/')) await copy(dirname(dirname(newer)), 'node');
  for (const [name, node] of [
    ['own', process.execPath],
    ['22', newer.includes('/.cache/') ? join(shared, 'node/bin/node') : newer],
  ]) {
    mkdirSync(join(shared, name));
    symlinkSync(node, join(shared, name, 'node'));
  }
  // The build is there already, and other tests are running it.
  const [{ filename }] = JSON.parse(
    (await execa('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', shared], { cwd: checkout }))
      .stdout,
  );
  const install = (name, source) =>
    execa('npm', ['install', '--global', '--prefix', join(shared, name), source], { cwd: shared });
  await Promise.all([install('pack', join(shared, filename)), install('git', `git+file://${checkout}`)]);
  await execa('chmod', ['-R', 'a+rX', shared]);
}, 600_000);

afterAll(() => rmSync(shared, { recursive: true, force: true }));

test.each([
  ['pack', 'own'],
  ['pack', '22'],
  ['git', 'own'],
  ['git', '22'],
])('installed from %s, on Node %s, the demo and a real delegation work', async (source, node) => {
  const box = await realSandbox({ config: { model: 'gemini' } });
  const PATH = [
    join(shared, source, 'bin'),
    join(shared, node),
    join(shared, 'path'),
    join(shared, 'gemini/node_modules/.bin'),
  ].join(':');
  await execa('chown', ['-R', String(nobody.uid ?? process.getuid()), box.root]);
  const run = execa({ ...nobody, cwd: box.repo, env: { ...box.env, PATH }, extendEnv: false, stdin: 'ignore' });
  expect((await run`mu-hive demo`).stdout).toContain('Applied patch 1');
  const talk = box.model.script([{ write: 'b.txt', content: 'new\n' }, { say: 'Done.' }]);
  await run`mu delegate ${`Add a file. ${talk.marker}`} --check ${'test -e b.txt'} --apply`;
  expect(box.read('b.txt')).toBe('new\n');
  const [doctor] = (await run`mu doctor --json`).stdout.split('\n').map((line) => JSON.parse(line));
  expect(doctor.node).toMatch(node === '22' ? /^2[2-9]\./ : process.versions.node);
  await run`mu shutdown`;
});
