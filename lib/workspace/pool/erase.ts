import { rm } from 'node:fs/promises';
import type { Environment } from '../../util/environment.ts';
import { run } from '../git.ts';

/** Deletes what an agent made, without blocking. Tools such as Go leave folders that are read-only. */
export async function erase(path: string, env: Environment): Promise<void> {
  const attempt = () => rm(path, { recursive: true, force: true });
  await attempt().catch(() => run({ cwd: '/', env }, 'chmod', ['-R', 'u+rwX', path]).then(attempt));
}
