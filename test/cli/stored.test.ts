import { readdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { format } from '../../lib/store/format.ts';
import { shortHash } from '../../lib/util/short-hash.ts';
import { checkout, doing, sandbox } from '../support/sandbox.ts';

const fixtures = join(checkout, 'test/fixtures');
const stored = readdirSync(fixtures).filter((name) => name.endsWith('.tar.gz'));

test("each format has a fixture, and a repository's folder keeps its name", () => {
  expect(stored).toHaveLength(format);
  expect(shortHash('/stored/repo')).toBe('1mouoloahok9a');
});

test.each(stored)('the runs in %s open whole', async (name) => {
  const box = sandbox({ files: { 'a.txt': 'two\n' } });
  await execa('tar', ['-xzf', join(fixtures, name), '--no-same-owner', '-C', box.root]);
  await execa('sh', ['-c', 'grep -rIl /stored mu | xargs sed -i "s|/stored|$PWD|g"'], { cwd: box.root });
  symlinkSync(checkout, join(box.root, 'checkout'));
  symlinkSync(process.execPath, join(box.root, 'node'));
  renameSync(join(box.home, 'projects/stored'), join(box.home, `projects/repo-${shortHash(box.repo)}`));

  const [listed, shown, log, hive, review, lessons] = await Promise.all(
    [['ls'], ['show', 2], ['log', 2], ['wait', 'r3'], ['wait', 'r4'], ['lessons']].map((args) => box.json(args)),
  );
  expect(listed.map(({ patch }) => patch?.applied)).toEqual([true, false, undefined, undefined, undefined, undefined]);
  expect(shown).toMatchObject([
    { report: 'Added both.', check: { exitCode: 0 }, patch: { files: [{ added: 1 }, { added: null }] } },
  ]);
  expect(log.at(-1)).toMatchObject({ type: 'state', state: 'completed' });
  expect(hive).toMatchObject([{ notes: [{ text: 'The index is missing' }], counts: { judged: 1, published: 1 } }]);
  expect(review).toMatchObject([{ findings: [{ path: 'a.txt', priority: 'P2' }] }]);
  expect(lessons).toEqual([{ id: 1, text: 'Run make first' }]);

  const [resumed] = await box.json(['resume', 2, doing({ write: 'd.txt', content: 'd\n' })]);
  expect(resumed.patch.files.map(({ path }) => path)).toEqual(['b.txt', 'c.bin', 'd.txt']);
  expect(resumed.notices).toEqual([
    expect.stringContaining('no longer stored'),
    expect.stringContaining('new session'),
  ]);
  await box.json(['apply', 2]);
  await box.json(['apply', 1, '--undo']);
  expect(['a.txt', 'b.txt', 'c.bin'].map(box.read)).toEqual(['one\n', 'b\n', '\0']);
  await box.json(['--continue', '-p', 'Which word?']);
  expect(box.scriptedLog().at(-1).text).toContain('plugh');
});
