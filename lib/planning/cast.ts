import { findChromium } from '../agent/browser/program.ts';
import { backendNames, defaultBackend, reportsCost } from '../backends/resolve.ts';
import { findRole } from '../config/roles/load.ts';
import type { Role, Thinking } from '../config/roles/role.ts';
import type { TaskInput } from '../config/task-files.ts';
import type { Difficulty } from '../judge/decisions.ts';
import type { AgentSpec, Route } from '../store/agent.ts';
import { home } from '../store/paths.ts';
import { MuError, messageOf, toMuError } from '../util/errors.ts';
import { resolveRoute, type Situation } from './situation.ts';

/** What a task or a bee states for itself. */
export type Wishes = Omit<TaskInput, 'title' | 'instructions'>;

export interface Part extends Pick<AgentSpec, 'part' | 'label' | 'focus'> {
  role: Role;
  difficulty: Difficulty | null;
}

const thinkingFor: Record<Difficulty, Thinking> = { easy: 'low', medium: 'medium', hard: 'high' };
const tierFor: Record<Difficulty, number> = { easy: 0, medium: 0.5, hard: 1 };

export function roleNamed({ config }: Situation, name: string): Role {
  return findRole(home(), config.roles.paths, name);
}

/** A task's own `exec` or `model` wins over either option. */
export function withOptions({ options }: Situation, own: Wishes): Wishes {
  const { exec, model } =
    own.exec !== undefined || own.model ? own : { exec: options.exec, model: options.models?.[0] };
  return {
    exec,
    model,
    role: own.role ?? options.role,
    thinking: own.thinking ?? options.thinking,
    timeout: own.timeout ?? options.timeout,
    check: own.check ?? options.check,
    isolation: own.isolation ?? options.isolation,
  };
}

export function withoutEdits(role: Role): Role {
  return { ...role, tools: role.tools.filter((tool) => tool !== 'edit'), readOnly: true };
}

type Choice = Pick<AgentSpec, keyof Route | 'preferredModel' | 'notice'>;

function routeFor(situation: Situation, wishes: Wishes, { role, difficulty }: Part): Choice {
  const { config, backends } = situation;
  if (wishes.exec !== undefined) {
    return {
      backend: { kind: 'exec', name: 'exec', command: wishes.exec, env: {} },
      model: null,
      preferredModel: null,
      notice: null,
    };
  }
  const roleNamesBackend = backendNames(backends).includes(role.model?.split(':')[0] ?? '');
  const { models } = config.features.swarm;
  const tier = difficulty && models[Math.round(tierFor[difficulty] * (models.length - 1))];
  const stated = wishes.model ?? (roleNamesBackend ? role.model : null);
  const wanted = stated ?? tier ?? config.model ?? defaultBackend(backends);
  const preferredModel = stated ? null : role.model;
  try {
    return { ...resolveRoute(wanted, backends), preferredModel, notice: null };
  } catch (error) {
    const [next] = situation.settings.failover;
    if (!next || toMuError(error).code === 'usage') throw error;
    return {
      ...next,
      preferredModel,
      notice: `${wanted} cannot start, so this agent runs on ${next.backend.name}. ${messageOf(error)}`,
    };
  }
}

function placeFor({ repository, ignored, options }: Situation, wishes: Wishes, role: Role): string | null {
  if (wishes.isolation === 'shared') return 'shared isolation was asked for';
  if (!repository) {
    const why = ignored ? 'git ignores this folder' : 'this folder is not in a git repository';
    if (wishes.isolation !== 'worktree') return why;
    throw new MuError('usage', `There can be no worktree, since ${why}; --isolation shared edits your files in place.`);
  }
  // A patch could not be merged into half-resolved files, but a reader needs no patch.
  const needsMerge = !role.readOnly && !options.base && wishes.isolation !== 'worktree';
  return repository.operation && needsMerge ? `a ${repository.operation} is in progress` : null;
}

/** Decides everything about one agent. What its task states wins, then its role, then the judge. */
export function cast(situation: Situation, wishes: Wishes, part: Part, defaultTimeoutMs: number): AgentSpec {
  const { options, settings } = situation;
  const route = routeFor(situation, wishes, part);
  const isAcp = route.backend.kind === 'acp';
  const inPlaceBecause = placeFor(situation, wishes, part.role);
  if (inPlaceBecause && options.base) {
    throw new MuError('usage', `--base needs a worktree, but ${inPlaceBecause}; leave it out.`);
  }
  if (settings.maxCostUsd !== null && !reportsCost(route.backend)) {
    throw new MuError(
      'usage',
      `${route.backend.name} reports no cost, so --max-cost cannot hold; use ${isAcp ? '--max-tokens or ' : ''}--timeout.`,
    );
  }
  if (isAcp && part.role.name === 'browser' && !findChromium(situation.backends.env)) {
    throw new MuError(
      'failure',
      'The browser role needs Chromium or Chrome on PATH; install one, or use another --role.',
    );
  }
  const thinking = wishes.thinking ?? part.role.thinking ?? (part.difficulty && thinkingFor[part.difficulty]);
  const isUncapped = !isAcp && options.maxTokens !== undefined;
  return {
    ...part,
    ...route,
    notice: route.notice ?? (isUncapped ? 'A command reports no tokens, so --max-tokens does not limit it.' : null),
    thinking: isAcp ? thinking : null,
    cwd: options.cwd,
    repository: situation.repository,
    isolation: inPlaceBecause ? 'shared' : 'worktree',
    inPlaceBecause,
    check: wishes.check ?? null,
    timeoutMs: wishes.timeout ?? defaultTimeoutMs,
    bee: false,
    resumable: isAcp && (settings.warmMs > 0 || options.parent !== undefined),
    tools: null,
  };
}
