/** @module-tag system */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { launcher, sandbox } from '../support/sandbox.ts';

/** The flushes and renames of these mu commands, and of all that they start. */
async function trace(box, script) {
  const log = join(box.root, 'trace');
  const calls = 'trace=fsync,rename,renameat,renameat2';
  const shell = ['sh', '-ec', `mu() { "${process.execPath}" "${launcher}" "$@"; }; ${script}`];
  const options = { cwd: box.repo, env: box.env, extendEnv: false, input: '' };
  await execa('strace', ['-fy', '-e', calls, '-o', log, ...shell], options);
  return readFileSync(log, 'utf8');
}

function expectInOrder(calls, patterns) {
  patterns.reduce((rest, pattern) => {
    expect(rest).toMatch(pattern);
    return rest.slice(rest.search(pattern));
  }, calls);
}

const flushOf = (path) => new RegExp(`fsync\\(\\d+<[^>]*/${path}>`);
const renameTo = (path) => new RegExp(`rename.*, "[^"]*/${path}"`);

test('an apply flushes the content, the journal, the names and the record, in that order', async () => {
  const box = sandbox({ files: { 'src/a.txt': 'one\n' } });
  await box.json(['delegate', 'edit it', '--exec', 'echo two > src/a.txt']);
  await box.json(['shutdown']);
  expectInOrder(await trace(box, 'mu apply 1'), [
    flushOf('new/src/a.txt'),
    flushOf('applying/[^/]*.tmp'),
    flushOf('applying'),
    renameTo('repo/src/a.txt'),
    flushOf('repo/src'),
    flushOf('.applied.json.*.tmp'),
    renameTo('applied.json'),
    flushOf('patch'),
  ]);
});

test('a patch is flushed before the record that reports it', async () => {
  const box = sandbox({ config: { confinement: 'off' } });
  expectInOrder(await trace(box, 'mu delegate "edit it" --exec "echo two > a.txt"; mu shutdown'), [
    flushOf('changes-[^/]*/diff'),
    flushOf('.patch.json.*.tmp'),
    renameTo('patch.json'),
    flushOf('patch'),
    flushOf('.state.json.*.tmp'),
    renameTo('state.json'),
    flushOf('agents/1'),
  ]);
});
