/** @module-tag system */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { hasInterruptedApply } from '../../lib/workspace/apply/journal.ts';
import { recoverApplies } from '../../lib/workspace/apply/recover.ts';
import { undoPatch } from '../../lib/workspace/apply/undo.ts';
import { isApplied } from '../../lib/workspace/patch/patch-files.ts';
import { contents, project, read, write } from './fixture.ts';

const built = mkdtempSync(join(tmpdir(), 'mu-applier-'));
const applier = join(built, 'applier.mjs');
buildSync({
  entryPoints: [join(import.meta.dirname, 'applier.ts')],
  outfile: applier,
  bundle: true,
  platform: 'node',
  format: 'esm',
  banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
});
afterAll(() => rmSync(built, { recursive: true }));

async function pendingPatch() {
  const made = await project({ a: 'a', b: 'b', gone: 'gone', file: 'file', 'folder/deep/f': 'f', z: 'z' });
  const agent = await made.delegate(`for name in a b z; do echo agent > $name; done; rm -r gone file folder
    mkdir -p file new/deep; echo in > file/in; echo was > folder; ln -s a new/deep/link`);
  const run = (options: object) =>
    spawnSync(process.execPath, [applier, JSON.stringify({ ws: made.ws, dir: agent.dir, ...options })], {
      encoding: 'utf8',
    });
  const [before, after] = [contents(made.root), contents(agent.path)];
  const steps = Number(run({}).stdout);
  await undoPatch(made.ws, agent.dir);
  return { ...made, dir: agent.dir, run, steps, before, after };
}

test('kill -9 at any step of an apply or undo leaves all of the patch or none', { timeout: 3_600_000 }, async () => {
  const { root, ws, dir, run, steps, before, after } = await pendingPatch();
  const instants = fc.tuple(fc.noBias(fc.integer({ min: 15, max: steps })), fc.boolean());
  const sampling = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.ROUNDS ?? 20) };
  let torn = 0;
  const killAt = async (dieAt, undo) => {
    await (undo ? applyPatch : undoPatch)(ws, dir);
    run({ dieAt, undo });
    if (read(root, 'z') !== 'agent\n' && !existsSync(join(root, 'gone'))) torn++;
    expect((await recoverApplies(ws.home)).join()).toMatch(/^$|was finished\.$|run it again\.$/);
    expect(contents(root), `killed at step ${dieAt}`).toEqual(isApplied(dir) ? after : before);
    expect(hasInterruptedApply(ws.home)).toBe(false);
  };
  for (const [dieAt, undo] of fc.sample(instants, sampling)) await killAt(dieAt, undo);
  // Few steps lie between the first write and the last, so the sample may miss them.
  for (let dieAt = steps; torn === 0 && dieAt > 0; dieAt -= 3) await killAt(dieAt, false);
  expect(torn).toBeGreaterThan(0);
});

test('a file that is saved in the middle of an apply stops it', async () => {
  const { root, run, before } = await pendingPatch();
  expect(run({ saveAt: join(root, 'b') }).stdout).toContain('z changed during the apply');
  expect(contents(root)).toEqual({ ...before, z: 'file z, saved meanwhile' });
});

test('recovery keeps a file that the user changed after the crash, and its earlier version', async () => {
  const { root, ws, run, before } = await pendingPatch();
  run({ dieAt: join(root, 'b') });
  expect(hasInterruptedApply(ws.home)).toBe(true);
  write(root, { a: 'typed since' });
  const [sentence = ''] = await recoverApplies(ws.home);
  expect(contents(root)).toEqual({ ...before, a: 'file typed since' });
  expect(read(sentence.match(/are in (.*)\.$/)?.[1] ?? '', 'a')).toBe('a');
});

test.each(['the project', 'MU_HOME'])('a full disk under %s changes nothing', { tags: 'system' }, async (place) => {
  const { top, root, ws, sh, delegate } = await project({ a: 'a\n' });
  const { dir } = await delegate('echo agent > a; head -c 2000000 /dev/urandom > big');
  const full = place === 'MU_HOME' ? ws.home : root;
  // The mount exists only for this script, so it also does the looking.
  write(top, {
    script: `cp -a ${full} ../copy; mount -t tmpfs -o size=$(($(du -sk ${full} | cut -f1) + 500))k none ${full}
      cp -a ../copy/. ${full}; cd ${root}; ${process.execPath} ${applier} '${JSON.stringify({ ws, dir })}'
      ls -A . ${ws.home}/applying; cat a; test ! -e ${dir}/applied.json`,
  });
  expect(sh('unshare -rm sh -e ../script')).toMatch(/^.*(space|quota).*\n\.:\n\.git\na\n\n.*applying:\na\n$/i);
});
