import { followRuns, type RunScope, withChildren } from '../../api/follow.ts';
import { ensureRecovered } from '../../api/supervisor.ts';
import { findTarget } from '../../api/targets.ts';
import type { AgentRecord } from '../../store/agent.ts';
import { primaryId } from '../../store/agent.ts';
import { mirrorRoot } from '../../store/remote-paths.ts';
import type { RunRecord } from '../../store/run.ts';
import { allRunIds, prepareHome, recentRunsOf } from '../../store/runs.ts';
import { Dashboard } from '../../tui/dashboard/dashboard.ts';
import { Lifetime } from '../../tui/terminal/lifetime.ts';
import { AgentPanes } from '../../tui/tmux/agent-panes.ts';
import { OwnPane } from '../../tui/tmux/own-pane.ts';
import { goToPane } from '../../tui/tmux/panes.ts';
import type { PaneMode } from '../../tui/tmux/windows.ts';
import { oneLine } from '../../util/plain.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import type { CommonOptions } from '../output.ts';
import { isInteractive } from '../screen.ts';
import { showAgent } from '../show-agent.ts';
import { ls, show } from './list.ts';

type Options = CommonOptions & { all?: boolean; pane?: PaneMode; mirror?: string };

const recentRuns = 20;

function scopeOf(only: RunRecord | undefined, { all, mirror }: Options): RunScope {
  if (only) return withChildren(only);
  if (all) return { earlier: allRunIds().slice(-recentRuns), includes: () => true };
  const root = mirror ? mirrorRoot(Buffer.from(mirror, 'hex').toString()) : projectRoot(process.cwd());
  return { earlier: recentRunsOf(root, recentRuns).map(({ id }) => id), includes: ({ project }) => project === root };
}

/** Gives the agent that the user wants to see in this terminal, or nothing once they have quit. */
async function showDashboard(
  only: RunRecord | undefined,
  options: Options,
  selected?: number,
): Promise<AgentRecord | undefined> {
  const { pane: mode } = options;
  const scope = scopeOf(only, options);
  const lifetime = new Lifetime();
  const pane = only && mode && new OwnPane(only, mode, lifetime.end);
  const agentPanes = only && mode && new AgentPanes(only.id, mode);
  let visit: AgentRecord | undefined;
  const jumpTo = async (agent: AgentRecord): Promise<void> => {
    if (process.env.TMUX) return goToPane(agent.run, agent.id);
    visit = agent;
    lifetime.end();
  };
  const dashboard = new Dashboard(lifetime, jumpTo, selected);
  await followRuns({
    ...scope,
    inDetail: ({ id }) => id !== primaryId,
    signal: lifetime.signal,
    onChange(runs, { transcriptOf }) {
      dashboard.update(runs, transcriptOf);
      const own = transcriptOf === undefined && runs.find(({ run }) => run.id === only?.id);
      if (!own) return;
      agentPanes?.update(own);
      pane?.update(own.run, `${own.run.id} ${oneLine(own.run.title, 60)}`);
    },
  }).catch(lifetime.fail);
  dashboard.close();
  await agentPanes?.close(lifetime.userQuit ? only?.id : undefined);
  lifetime.rethrow();
  return visit;
}

export async function dash([id]: string[], options: Options): Promise<void> {
  if (!isInteractive(options)) return id === undefined ? ls([], options) : show([id], options);
  prepareHome();
  await ensureRecovered();
  const only = id === undefined ? undefined : findTarget(id).run;
  let visit = await showDashboard(only, options);
  while (visit) {
    await showAgent(visit, true);
    visit = await showDashboard(only, options, visit.id);
  }
}
