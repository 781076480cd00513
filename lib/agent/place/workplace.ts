import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Launch, McpServer } from '../../backends/session.ts';
import { confiningPrefix, type Mask, type Mounts } from '../../sandbox/bubblewrap.ts';
import { type AgentRef, agentPaths, home, makeFolders, runnerPaths, runPaths } from '../../store/paths.ts';
import type { Environment } from '../../util/environment.ts';
import { packageRoot } from '../../util/package-root.ts';
import { shellQuote } from '../../util/plain.ts';
import { markingPrefix } from '../../util/process-mark.ts';
import { claimWorktree } from '../../workspace/pool/pool.ts';
import { relocateCommand } from '../../workspace/pool/relocate.ts';
import type { Worktree } from '../../workspace/pool/slots.ts';
import type { Workspace } from '../../workspace/repository.ts';
import type { Recipe } from '../recipe.ts';
import { agentEnvironment } from './agent-environment.ts';

/** Where an agent's processes run, and what they can reach. */
export class Workplace {
  readonly runner: string;
  readonly recipe: Recipe;
  readonly workspace: Workspace | null;
  readonly worktree: Worktree | null;
  /** The top of what the agent may edit. */
  readonly directory: string;
  readonly cwd: string;
  readonly env: Environment;

  static async claim(runner: string, recipe: Recipe): Promise<Workplace> {
    const { bin, outbox } = runnerPaths(runner);
    makeFolders(bin, outbox);
    const launcher = [process.execPath, join(packageRoot, 'bin/mu.js')].map(shellQuote).join(' ');
    writeFileSync(join(bin, 'mu'), `#!/bin/sh\nexec ${launcher} "$@"\n`, { mode: 0o755 });
    const workspace = recipe.repository && { repository: recipe.repository, home: home(), env: recipe.env };
    if (!workspace || recipe.isolation === 'shared') return new Workplace(runner, recipe, workspace, null);
    return new Workplace(runner, recipe, workspace, await claimWorktree(workspace, runner));
  }

  private constructor(runner: string, recipe: Recipe, workspace: Workspace | null, worktree: Worktree | null) {
    const root = recipe.repository?.root ?? recipe.cwd;
    this.runner = runner;
    this.recipe = recipe;
    this.workspace = workspace;
    this.worktree = worktree;
    this.directory = worktree?.path ?? root;
    this.cwd = join(this.directory, relative(root, recipe.cwd));
    this.env = agentEnvironment(recipe, runner, worktree, this.cwd);
  }

  /** The same place for a recipe that a spare in it can serve. */
  withRecipe(recipe: Recipe): Workplace {
    return new Workplace(this.runner, recipe, this.workspace, this.worktree);
  }

  /** Whether nothing that the agent's commands write in its directory can reach the user. */
  get disposable(): boolean {
    return this.worktree !== null || (this.recipe.role.readOnly && this.recipe.bubblewrap !== null);
  }

  /** A check that names the user's checkout, as `"$PWD/test.sh"` does, would test their files. */
  redirect(command: string): string {
    return this.workspace && this.worktree ? relocateCommand(this.workspace, this.worktree, command) : command;
  }

  /** With `speaker`, the command can read that agent's brief and use its inbox and outbox. */
  wrap(argv: string[], speaker?: AgentRef, masks?: Mask[]): string[] {
    const { bubblewrap, env } = this.recipe;
    const confinement = bubblewrap
      ? confiningPrefix(bubblewrap, { ...this.#mounts(speaker), masks }, this.cwd, env)
      : [];
    return [...markingPrefix(this.runner, env), ...confinement, ...argv];
  }

  launch(mcpServers: McpServer[], masks: Mask[]): Launch {
    const { role, model, preferredModel, thinking, permissions, trusted, packet } = this.recipe;
    const additionalDirectories = [...this.recipe.additionalDirectories, ...(packet ? [packet] : [])];
    const scratch = join(runnerPaths(this.runner).scratch, 'backend');
    makeFolders(scratch);
    return {
      role,
      model,
      preferredModel,
      thinking,
      permissions,
      trusted,
      additionalDirectories,
      scratch,
      cwd: this.cwd,
      env: this.env,
      confined: this.recipe.bubblewrap !== null,
      mcpServers,
      masked: masks.map(({ path }) => path),
      wrap: (argv) => this.wrap(argv, undefined, masks),
    };
  }

  #mounts(speaker?: AgentRef): Mounts {
    const { repository, backend, packet } = this.recipe;
    const common = repository?.commonDir ?? '';
    const mainCheckout = basename(common) === '.git' ? dirname(common) : common;
    const usersFiles = [mainCheckout, repository?.root ?? '', this.worktree ? '' : this.directory];
    const own = speaker && agentPaths(speaker);
    return {
      protect: this.disposable ? [...new Set(usersFiles)].filter(existsSync) : [],
      hide: home(),
      readable: [
        ...(this.worktree?.readable ?? []),
        ...(backend.kind === 'acp' ? backend.readable : []),
        ...(packet ? [packet] : []),
        ...(own ? [own.brief, own.inbox, runPaths(speaker.run).board] : []),
      ],
      writable: [runnerPaths(this.runner).scratch, ...(this.worktree?.writable ?? []), ...(own ? [own.outbox] : [])],
    };
  }
}
