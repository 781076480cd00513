import { spawn } from 'node:child_process';
import { fstatSync } from 'node:fs';
import type { Socket } from 'node:net';

/** A pipe without a reader counts as ready for `select`, and so does stdin once mu has ended. */
const awaitEither = 'vec($ready, $_, 1) = 1 for 0, 1; select $ready, undef, undef, undef';

/**
 * Calls back when the reader of a piped stdout has gone, as `head -1` does. Node learns that only from a write,
 * which a command that follows something may never make, so perl watches where there is one.
 */
export function onClosedPipe(callback: () => void): void {
  if (!fstatSync(1).isFIFO()) return;
  const watcher = spawn('perl', ['-e', awaitEither], { stdio: ['pipe', 1, 'ignore'], env: { PATH: process.env.PATH } });
  watcher.on('error', () => {}).on('exit', (code) => code === 0 && callback());
  watcher.unref();
  (watcher.stdin as Socket | null)?.unref();
}
