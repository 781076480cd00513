import { ensureRecovered } from '../../api/supervisor.ts';
import { findTarget } from '../../api/targets.ts';
import { goToPane, openSession } from '../../tui/tmux/panes.ts';
import type { PaneMode } from '../../tui/tmux/windows.ts';
import { currentEnvironment } from '../../util/environment.ts';
import { findProgram } from '../../util/find-program.ts';
import type { CommonOptions } from '../output.ts';
import { isInteractive } from '../screen.ts';
import { showAgent } from '../show-agent.ts';

export async function attach([id = '']: string[], options: CommonOptions & { pane?: PaneMode }): Promise<void> {
  await ensureRecovered();
  const { run, agents, whole } = findTarget(id);
  const env = currentEnvironment();
  if (whole && env.TMUX && !options.json) return goToPane(run.id, 'dash');
  if (!isInteractive(options)) return (await import('./log.ts')).log([id], { ...options, follow: true });
  if (!whole && agents[0]) return showAgent(agents[0], agents[0].retained, options.pane);
  if (findProgram('tmux', env)) return openSession(run.id);
  return (await import('./dash.ts')).dash([id], options);
}
