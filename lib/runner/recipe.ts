import { type Environment, withoutVariables } from '../os/environment.ts';
import type { AgentSpec, ToolSet } from '../store/agent.ts';
import { runPaths } from '../store/paths.ts';
import type { RunRecord, Secrets, Settings } from '../store/run.ts';

/** All that decides how an agent's process starts. A spare serves only an equal recipe. It holds secrets. */
export interface Recipe
  extends Pick<
      AgentSpec,
      'backend' | 'role' | 'model' | 'preferredModel' | 'thinking' | 'cwd' | 'repository' | 'isolation'
    >,
    Pick<Settings, 'permissions' | 'trusted' | 'bubblewrap' | 'additionalDirectories' | 'setup'> {
  env: Environment;
  tools: { set: ToolSet; run: string } | null;
  /** The folder that a review's agents may read. */
  packet: string | null;
}

/** These differ between two commands in one shell, or two panes, and mean nothing to an agent. */
const passing = ['_', 'SHLVL', 'OLDPWD', 'PWD', 'TMUX_PANE', 'COLUMNS', 'LINES', 'WINDOWID', 'SSH_TTY', 'GPG_TTY'];

export function recipeFor(run: RunRecord, spec: AgentSpec, secrets: Secrets): Recipe {
  const { role, model, preferredModel, thinking, cwd, repository, isolation } = spec;
  const { permissions, trusted, bubblewrap, additionalDirectories, setup } = run.settings;
  const sorted = Object.entries(withoutVariables(secrets.env, passing)).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    backend: { ...spec.backend, env: secrets.backendEnv[spec.backend.name] ?? {} },
    ...{ role, model, preferredModel, thinking, cwd, repository, isolation },
    // A backend that is started in yolo may never ask, and a chat's mode can be tightened later.
    permissions: permissions === 'yolo' && (run.chat || run.parent) ? 'auto' : permissions,
    tools: spec.tools && { set: spec.tools, run: run.id },
    packet: run.kind === 'review' ? runPaths(run.id).packet : null,
    ...{ trusted, bubblewrap, additionalDirectories, setup },
    env: Object.fromEntries(sorted),
  };
}

/**
 * Whether the backend may start before its files are final. A trusted project's settings are read at the start,
 * a setup command may install what the backend needs, and a subdirectory may be replaced under it.
 */
export function startsEarly({ backend, trusted, setup, repository, isolation }: Recipe): boolean {
  return backend.kind === 'acp' && !trusted && (isolation === 'shared' || (!setup && !repository?.subdirectory));
}
