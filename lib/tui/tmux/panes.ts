// Opening a run's panes. Only the dashboard's is opened here; its process adds the agents' as they start.

import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import { WorkQueue } from '../../util/work-queue.ts';
import { commandLine, tmux } from './tmux.ts';
import { ensurePane, markCommands, requireSafeWindows, type View, viewProcess, windowName } from './windows.ts';

/** Panes change one at a time: two changes at once would both find a pane missing, or both find room for one more. */
export const paneChanges: WorkQueue = new WorkQueue();

/** Inside tmux, gives the run its window unless it has one. It never rejects, and need not be waited for. */
export async function openPanes(run: string, env = process.env): Promise<void> {
  if (env.TMUX) await paneChanges.run(() => ensurePane(run, 'dash', 'closing')).catch(() => {});
}

/** Takes the user to a view's pane. */
export async function goToPane(run: string, view: View): Promise<void> {
  const pane = await paneChanges.run(() => ensurePane(run, view, 'kept'));
  await tmux(['select-window', '-t', pane], ['select-pane', '-t', pane]);
}

/** Outside tmux: shows the run's panes in a session that lasts until the user leaves it. */
export async function openSession(run: string): Promise<void> {
  await requireSafeWindows();
  const { execa } = await import('execa');
  const args = commandLine([
    ['new-session', '-s', `mu-${run}-${process.pid}`, ...windowName(run), ...viewProcess(run, 'dash', 'kept')],
    ...markCommands(run, 'dash', []),
    ['set-option', 'destroy-unattached', 'on'],
    ['set-option', 'detach-on-destroy', 'on'],
  ]);
  const env: Environment = {};
  for (let attempt = 1; ; attempt++) {
    const options = { env, stdin: 'inherit', stdout: 'inherit', reject: false } as const;
    const { failed, stderr } = await execa('tmux', ['-u', ...args], options);
    if (!failed) return;
    // The host may not know the terminal, and a server that was started for such an attempt may be just leaving.
    const isUnknownTerminal = /unsuitable terminal|terminfo/.test(stderr);
    if (isUnknownTerminal) env.TERM = 'xterm-256color';
    if (attempt === 4 || !(isUnknownTerminal || /server exited/.test(stderr)))
      throw new MuError('failure', `tmux failed (${oneLine(stderr)}); \`mu dash ${run}\` works without it.`);
  }
}
