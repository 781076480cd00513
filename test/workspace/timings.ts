// Times each step on a generated repository. docs/isolation.md has the command.
import { execSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { applyPatch } from '../../lib/workspace/apply.ts';
import { fillWorktree } from '../../lib/workspace/checkout.ts';
import { collectTree } from '../../lib/workspace/collect.ts';
import { savePatch } from '../../lib/workspace/patch.ts';
import { claimWorktree, releaseWorktree } from '../../lib/workspace/pool.ts';
import { findRepository } from '../../lib/workspace/repository.ts';
import { takeSnapshot } from '../../lib/workspace/snapshot.ts';

const top = mkdtempSync(join(tmpdir(), 'mu-timings-'));
const root = join(top, 'project');
const env = { PATH: process.env.PATH ?? '', HOME: top };
const sh = (script: string, cwd: string) => execSync(script, { cwd, env });

for (let n = 0; n < Number(process.argv[2] ?? 10_000); n++) {
  const folder = join(root, String(Math.floor(n / 1000)), String(Math.floor(n / 20) % 50));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${n}.txt`), `line of file ${n}\n`.repeat(100));
}
sh('git init -q && git add -A && git -c gc.auto=0 -c user.name=t -c user.email=t commit -qm first', root);
const repository = await findRepository(root, env);
if (!repository) throw new Error('git init made no repository');
const ws = { repository, home: join(top, 'mu'), env };
let rounds = 0;

async function round(script: string): Promise<Record<string, number>> {
  const times: Record<string, number> = {};
  const timed = async <T>(step: string, work: () => Promise<T>): Promise<T> => {
    const start = performance.now();
    return work().finally(() => Object.assign(times, { [step]: Math.round(performance.now() - start) }));
  };
  const dir = join(ws.home, String(++rounds));
  sh('echo dirty >> 0/0/1.txt', root);
  const snapshot = await timed('snapshot', () => takeSnapshot(ws));
  const worktree = await claimWorktree(ws, dir);
  await timed('fill', () => fillWorktree(ws, worktree, snapshot));
  sh(script, worktree.path);
  const to = await timed('collect', () => collectTree(ws, worktree));
  await timed('save', () => savePatch(ws, dir, { snapshot, from: snapshot.tree, to }));
  await releaseWorktree(ws, worktree);
  await timed('apply', () => applyPatch(ws, dir));
  return times;
}

const small = 'echo agent >> 0/0/2.txt';
const first = await round(small);
const pooled: Record<string, number>[] = [];
while (pooled.length < 15) pooled.push(await round(small));
const median = (step: string) => pooled.map((times) => times[step] ?? 0).sort((a, b) => a - b)[7];
console.table({
  'first use': first,
  'pooled, median of 15': Object.fromEntries(Object.keys(first).map((step) => [step, median(step)])),
  '5,000 files changed': await round('for file in [0-4]/*/*; do echo agent >> $file; done'),
  '100 MB binary': await round('head -c 100000000 /dev/urandom > big'),
});
console.log(`peak memory of Node: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
rmSync(top, { recursive: true });
