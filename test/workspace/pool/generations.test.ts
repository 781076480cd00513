// The frozen copies of a checkout's ignored files.
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { collectTree } from '../../../lib/workspace/pool/collect.ts';
import { fillWorktree } from '../../../lib/workspace/pool/fill.ts';
import { generationOf } from '../../../lib/workspace/pool/generations.ts';
import { claimWorktree, releaseWorktree } from '../../../lib/workspace/pool/pool.ts';
import { slotOf } from '../../../lib/workspace/pool/slots.ts';
import { sweepPools } from '../../../lib/workspace/pool/sweep.ts';
import { takeSnapshot } from '../../../lib/workspace/snapshot/snapshot.ts';
import { repositoryFolder } from '../../../lib/workspace/store.ts';
import { contents, project, write } from '../fixture.ts';

const tracked = { 'src/a.c': 'a', 'src/b.c': 'b', '.gitignore': '*.o\n/*/\n!/src\n.env*\n*.json\n' };

async function built(ignored: Record<string, string>, homeName?) {
  const user = await project(tracked, homeName);
  write(user.root, ignored);
  let count = 0;
  async function start({ base, named, ...more }: any = {}) {
    const snapshot = await takeSnapshot(user.ws, { base });
    const worktree = await claimWorktree(user.ws, String(count++));
    await fillWorktree(user.ws, worktree, snapshot, { named, freezing: { limitBytes: 1e9, hidden: [], ...more } });
    const generation = generationOf(slotOf(worktree));
    const frozen = () => Object.keys(contents(generation.files)).sort();
    return { ...generation, snapshot, worktree, frozen, release: () => releaseWorktree(user.ws, worktree) };
  }
  return { ...user, start, generations: () => readdirSync(join(repositoryFolder(user.ws), 'frozen')) };
}

const stat = (top, path) => statSync(join(top, path), { bigint: true });

test('it has the ignored files of every shape, with their times, and the worktree has none', async () => {
  const user = await built({
    'src/a.o': 'o',
    'node_modules/x/index.js': 'x',
    'build/deep/out': 'out',
    'src/-\n.o': '',
  });
  user.sh('mkdir build/empty; ln -s nowhere build/link; mkfifo build/pipe; chmod 555 build/deep/out');
  writeFileSync(Buffer.from(`${user.root}/src/\xff.o`, 'latin1'), 'bytes');
  const { files, worktree } = await user.start();
  const { 'build/pipe': _, ...all } = contents(files);
  rmSync(join(user.root, 'build/pipe'));
  expect({ ...all, ...contents(worktree.path) }).toEqual(contents(user.root));
  expect(Object.keys(contents(worktree.path)).sort()).toEqual(Object.keys(tracked).sort());
  expect(stat(files, 'src/a.o').mtimeNs).toBe(stat(user.root, 'src/a.o').mtimeNs);
});

test('agents share one, and what the user builds later makes another that is linked to it', async () => {
  const user = await built({ 'src/a.o': 'old', 'src/b.o': 'same', 'gone/x': '', 'kind/x': '' });
  const [first, second] = [await user.start(), await user.start()];
  const before = contents(first.files);
  user.sh('printf new > a; touch -r src/a.o a; cp -p a src/a.o; rm -r a gone kind/x; mkdir kind/x; touch kind/x/y');
  const third = await user.start();
  expect([second.files, contents(first.files)]).toEqual([first.files, before]);
  expect(contents(third.files)).toEqual({ 'src/a.o': 'file new', 'src/b.o': 'file same', 'kind/x/y': 'file ' });
  expect(stat(third.files, 'src/b.o').ino).toBe(stat(first.files, 'src/b.o').ino);
});

test('one that nobody holds becomes the next', async () => {
  const user = await built({ 'src/a.o': 'old', 'node_modules/x/index.js': 'x' });
  const first = await user.start();
  const { ino, ctimeNs } = stat(first.files, 'node_modules/x/index.js');
  await first.release();
  user.sh('rm src/a.o');
  const second = await user.start();
  expect([second.frozen(), user.generations().length]).toEqual([['node_modules/x/index.js'], 1]);
  expect(stat(second.files, 'node_modules/x/index.js')).toMatchObject({ ino, ctimeNs });
});

test.each(['about.json', 'entries'])('one whose %s is empty is made again', async (name) => {
  const user = await built({ 'src/a.o': 'old', 'src/b.o': '' });
  const first = await user.start();
  await first.release();
  writeFileSync(join(first.files, '..', name), '');
  user.sh('rm src/b.o');
  expect((await user.start()).frozen()).toEqual(['src/a.o']);
});

test("secrets, backends' settings, MU_HOME and other worktrees stay out, but for what the user names", async () => {
  const secrets = ['.env', 'src/.env.local', 'build/.env', 'key.json', '.gemini/settings.json'];
  const wanted = ['.env.granted', '.env.test', 'build/out', 'node_modules/x/.env', 'trees/notes'];
  const user = await built(Object.fromEntries([...secrets, ...wanted].map((path) => [path, 'x'])), 'project/build/mu');
  user.sh('echo .env.test > .worktreeinclude; git worktree add -q "trees/[one]" -b one');
  const [hidden, named] = [[join(user.root, 'key.json')], [join(user.root, '.env.granted')]];
  expect((await user.start({ hidden, named })).frozen()).toEqual(wanted);
});

test('beyond the limit, dependencies are still copied, and build output comes before data', async () => {
  const bytes = (count) => 'x'.repeat(count * 1000);
  const user = await built({
    ...{ 'node_modules/x': bytes(900), 'src/a.o': bytes(60), 'own/CMakeCache.txt': bytes(200) },
    ...{ 'small/x': bytes(10), 'data/x': bytes(50), 'data/.env': '', 'huge.json': bytes(500) },
  });
  const { frozen, leftOut, shown, covered, files } = await user.start({ limitBytes: 100_000 });
  expect(frozen()).toEqual(['data/', 'huge.json', 'node_modules/x', 'own/', 'small/x', 'src/a.o']);
  expect([leftOut, shown, covered]).toEqual([['own'], ['huge.json', 'data'], ['data/.env']]);
  expect(stat(files, 'huge.json').size).toBe(0n);
});

test("a source that is as the user has it has the user's time, and any other is newer than the outputs", async () => {
  const user = await built({});
  await (await user.start()).release();
  user.sh('echo edited > src/b.c; touch src/a.o');
  const { path } = (await user.start({ base: 'HEAD' })).worktree;
  expect(stat(path, 'src/a.c').mtimeNs).toBe(stat(user.root, 'src/a.c').mtimeNs);
  expect(stat(path, 'src').mtimeNs / 1000n).toBe(stat(user.root, 'src').mtimeNs / 1000n);
  expect(stat(path, 'src/b.c').mtimeNs).toBeGreaterThan(stat(user.root, 'src/a.o').mtimeNs);
});

test('an edit that keeps the size and the time is in the patch', async () => {
  const user = await built({});
  user.sh('touch -d 2020-01-01 src/*.c');
  const { worktree, snapshot } = await user.start();
  user.sh('cp -p src/a.c src/b.c', worktree.path);
  expect(await collectTree(user.ws, worktree)).not.toBe(snapshot.tree);
});

test('the sweep leaves the last one and those that are held', async () => {
  const user = await built({ 'src/a.o': '' });
  const agents = [];
  for (const round of [1, 2, 3]) {
    user.sh(`echo ${round} > src/a.o`);
    agents.push(await user.start());
  }
  for (const agent of agents.slice(1)) await agent.release();
  const left = async (olderThanMs) => {
    await sweepPools(user.ws.home, { keep: 6, olderThanMs });
    return agents.map(({ files }) => existsSync(files));
  };
  expect([await left(60_000), await left(0)]).toEqual([
    [true, false, true],
    [true, false, false],
  ]);
});

test('of a checkout that is gone, the sweep leaves only what an agent still needs', async () => {
  const user = await built({ 'src/a.o': '' });
  const { release, snapshot } = await user.start();
  await release();
  rmSync(user.root, { recursive: true });
  const sweep = (liveTrees) => sweepPools(user.ws.home, { keep: 6, olderThanMs: 1e9, liveTrees });
  expect([(await sweep([snapshot.tree])).length, user.generations()]).toEqual([1, []]);
  expect(readdirSync(join(repositoryFolder(user.ws), 'store/refs/trees'))).toEqual([snapshot.tree]);
});

test('and nothing if none does', async () => {
  const user = await built({ 'src/a.o': '' });
  await (await user.start()).release();
  rmSync(user.root, { recursive: true });
  await sweepPools(user.ws.home, { keep: 6, olderThanMs: 1e9 });
  expect(readdirSync(join(user.ws.home, 'repos'))).toEqual([]);
});
