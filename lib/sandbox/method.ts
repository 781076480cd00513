// How this machine can confine. A trial takes as long as a warm start, so a success is kept until the next boot.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../util/environment.ts';
import { readJson, stampOf, unlessDamaged, unlessMissing, writeJson } from '../util/files.ts';
import { findProgram } from '../util/find-program.ts';
import type { Finding, Method } from './description.ts';
import { statOf } from './paths.ts';

/** `folder` exists, on the disk where the sandboxes will be. */
export async function findMethod(
  kind: 'sealed' | 'open',
  env: Environment,
  folder: string,
  { afresh = false } = {},
): Promise<Finding> {
  const file = join(folder, `${kind}.json`);
  const bubblewrap = findProgram('bwrap', env) ?? '';
  const boot = unlessMissing(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  const proxies = Object.entries(env).flatMap(
    ([name, value]) => (/_proxy$/i.test(name) && /^\w+:\/\//.exec(value)) || [],
  );
  const key = [boot, bubblewrap, stampOf(statOf(bubblewrap)), ...new Set(proxies)].join();
  const kept = unlessDamaged(() => readJson(file)) as { key?: string; method: Method } | undefined;
  if (!afresh && kept?.key === key) return { method: kept.method, problem: null };
  const { findOpen, findSealing } = await import('./trial.ts');
  const found = await (kind === 'open' ? findOpen(env) : findSealing(env, folder));
  writeJson(file, found.method ? { key, method: found.method } : {});
  return found;
}
