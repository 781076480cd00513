/** @module-tag system */
import { chmodSync, existsSync, lstatSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { undoPatch } from '../../lib/workspace/apply/undo.ts';
import { contents, project, read, write } from './fixture.ts';

const paths = ['a', 'b c', 'd/e', 'd/f/g', 'd', 'a/h'];
const edit = fc.record({
  path: fc.constantFrom(...paths),
  action: fc.constantFrom('line', 'line', 'line', 'line', 'remove', 'chmod', 'link', 'binary'),
  line: fc.constantFrom(0, 5, 10),
});
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;

const text = (path: string) => Array.from({ length: 12 }, (_, n) => `${path} ${n}\n`).join('');

function perform(root: string, edits: Edit[], author: string): void {
  for (const { path, action, line } of edits) {
    const file = join(root, path);
    const top = join(root, path.split('/')[0] ?? '');
    if (top !== file && !lstatSync(top, { throwIfNoEntry: false })?.isDirectory()) rmSync(top, { force: true });
    const old = existsSync(file) && lstatSync(file).isFile() ? read(root, path) : undefined;
    if (old === undefined) rmSync(file, { recursive: true, force: true });
    write(root, { [path]: old ?? text(path) });
    if (action === 'line') write(root, { [path]: (old ?? text(path)).replace(`${path} ${line}\n`, `${author}\n`) });
    if (action === 'binary') write(root, { [path]: `\0${author}` });
    if (action === 'chmod') chmodSync(file, 0o755);
    if (action === 'remove' || action === 'link') rmSync(file);
    if (action === 'link') symlinkSync(author, file);
  }
}

const filesOf = (root: string) =>
  Object.fromEntries(Object.entries(contents(root)).filter(([, kind]) => kind !== 'folder'));

test('apply gives what `git merge` gives, or an untouched directory', { timeout: 3_600_000 }, async () => {
  const { root, ws, sh, start } = await project({ keep: '' });
  const edits = (maxLength: number) => fc.array(edit, { minLength: 1, maxLength });
  const seen = { merged: 0, refused: 0 };
  const property = fc.asyncProperty(edits(8), edits(4), edits(3), async (initial, byAgent, byUser) => {
    for (const name of readdirSync(root))
      if (!['.git', 'keep'].includes(name)) rmSync(join(root, name), { recursive: true });
    perform(root, initial, 'initial');
    sh('git add -A; git commit -qm base --allow-empty');
    const agent = await start();
    perform(agent.path, byAgent, 'agent');
    perform(root, byUser, 'user');
    const { paths } = await agent.save();
    await agent.release();
    if (paths.length === 0) return;
    const [before, filesBefore] = [contents(root), filesOf(root)];
    sh('git add -A; git commit -qm user --allow-empty');
    const oracle = agent.sh(`git add -A; git commit -qm agent
      git -c merge.directoryRenames=false merge -q ${sh('git rev-parse HEAD').trim()} >/dev/null || echo conflict`);
    const error = await applyPatch(ws, agent.dir).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (oracle) {
      seen.refused++;
      expect(error).toMatchObject({ code: 'conflict' });
      expect(contents(root)).toEqual(before);
    } else {
      seen.merged++;
      expect(error).toBeUndefined();
      expect(filesOf(root)).toEqual(filesOf(agent.path));
      await undoPatch(ws, agent.dir);
      expect(filesOf(root)).toEqual(filesBefore);
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.ROUNDS ?? 30),
    endOnFailure: true,
  });
  expect(Math.min(seen.merged, seen.refused)).toBeGreaterThan(3);
});
