import { followRuns } from '../../api/follow.ts';
import { settle } from '../../api/supervisor.ts';
import { findTarget } from '../../api/targets.ts';
import { type AgentRecord, isFinished } from '../../store/agent.ts';
import type { RunRecord } from '../../store/run.ts';
import { CommandTerminal } from '../../tui/pane/command-terminal.ts';
import { Conversation } from '../../tui/pane/conversation.ts';
import type { PaneHost } from '../../tui/pane/view.ts';
import { OwnPane } from '../../tui/tmux/own-pane.ts';
import { goToPane, openPanes, openSession } from '../../tui/tmux/panes.ts';
import type { PaneMode } from '../../tui/tmux/windows.ts';
import { requireSafeWindows } from '../../tui/tmux/windows.ts';
import { stateText } from '../../tui/widgets/agent-text.ts';
import { currentEnvironment } from '../../util/environment.ts';
import { findProgram } from '../../util/find-program.ts';
import { oneLine } from '../../util/plain.ts';
import { type CommonOptions, remark } from '../output.ts';
import { Ending, isInteractive } from '../screen.ts';

type Options = CommonOptions & { pane?: PaneMode };

/** Until the user leaves, or the agent has finished. With `lingers`, or in a pane, its end can still be read. */
export async function showAgent(
  run: RunRecord,
  first: AgentRecord,
  { pane: mode, lingers }: { pane?: PaneMode; lingers?: boolean },
): Promise<void> {
  const env = currentEnvironment();
  const ending = new Ending();
  const pane = mode && new OwnPane(run, mode, env, ending.end);
  const host: PaneHost = {
    ownsTerminal: !!pane,
    lingers: !!pane || !!lingers,
    leave: ending.end,
    fail: ending.fail,
    restoreTitle: () => pane?.restoreTitle(),
  };
  if (!pane && !isFinished(first)) remark(`Ctrl-] leaves #${first.id}, and it goes on.`);
  const view = first.command && !isFinished(first) ? new CommandTerminal(host) : new Conversation(first, host);
  let agent = first;
  try {
    await followRuns({
      earlier: [run.id],
      includes: ({ id }) => id === run.id,
      inDetail: ({ id }) => id === first.id,
      signal: ending.signal,
      onChange([workflow]) {
        const before = agent;
        agent = workflow?.agents.find(({ id }) => id === first.id) ?? agent;
        view.update(agent);
        if (!workflow || (isFinished(agent) && !host.lingers)) return ending.end();
        pane?.update(workflow.run, `#${agent.id} ${oneLine(agent.label, 40)} · ${stateText(agent)}`);
        // Resumed from this pane, after the dashboard's had closed.
        if (pane && isFinished(before) && !isFinished(agent)) void openPanes(run.id, env);
      },
    });
  } finally {
    view.close();
  }
  ending.rethrow();
  if (!host.lingers && !isFinished(agent)) remark(`You have left #${agent.id}, and it goes on.`);
}

export async function attach([id = '']: string[], options: Options): Promise<void> {
  await settle();
  const { run, agents, whole } = findTarget(id);
  const env = currentEnvironment();
  if (whole && env.TMUX && !options.json) return goToPane(run.id, 'dash', env);
  if (!isInteractive(options)) return (await import('./log.ts')).log([id], { ...options, follow: true });
  if (!whole && agents[0]) return showAgent(run, agents[0], { ...options, lingers: agents[0].retained });
  if (findProgram('tmux', env)) return requireSafeWindows(env).then(() => openSession(run.id, env));
  return (await import('./dash.ts')).dash([id], options);
}
