// Opening a run's panes. Only the dashboard's is opened here; its process adds the agents' as they start.

import { spawnSync } from 'node:child_process';
import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import { WorkQueue } from '../../util/work-queue.ts';
import { commandLine, tmux } from './tmux.ts';
import { dressing, ensurePane, type View, viewProcess, windowName } from './windows.ts';

const opening = new WorkQueue();

/** Two at once would both find a pane missing, or both find room for one more. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  return opening.run(work);
}

/** Inside tmux, gives the run its window unless it has one. It never rejects, and need not be waited for. */
export async function openPanes(run: string, env: Environment): Promise<void> {
  if (env.TMUX) await inTurn(() => ensurePane(run, 'dash', 'closing', env)).catch(() => {});
}

/** Takes the user to a view's pane. */
export async function goToPane(run: string, view: View, env: Environment): Promise<void> {
  const pane = await inTurn(() => ensurePane(run, view, 'kept', env));
  await tmux(env, ['select-window', '-t', pane], ['select-pane', '-t', pane]);
}

/** Outside tmux: shows the run's panes in a session that lasts until the user leaves it. */
export function openSession(run: string, env: Environment, attempts = 4): void {
  const args = commandLine([
    ['new-session', '-s', `mu-${run}-${process.pid}`, ...windowName(run), ...viewProcess(run, 'dash', 'kept', env)],
    ...dressing(run, 'dash', []),
    ['set-option', 'destroy-unattached', 'on'],
    ['set-option', 'detach-on-destroy', 'on'],
  ]);
  const { status, stderr } = spawnSync('tmux', ['-u', ...args], {
    env,
    stdio: ['inherit', 'inherit', 'pipe'],
    encoding: 'utf8',
  });
  if (status === 0) return;
  // The host may not know the terminal, and a server that was started for such an attempt may be just leaving.
  const TERM = /unsuitable terminal|terminfo/.test(stderr) ? 'xterm-256color' : undefined;
  if (attempts > 1 && (TERM || /server exited/.test(stderr)))
    return openSession(run, TERM ? { ...env, TERM } : env, attempts - 1);
  throw new MuError('failure', `tmux failed (${oneLine(stderr ?? '')}); \`mu dash ${run}\` works without it.`);
}
