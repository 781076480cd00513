import type { Thinking } from '../config/roles/role.ts';
import type { BeeInput, TaskInput } from '../config/task-files.ts';
import type { PermissionMode } from '../permissions/request.ts';
import type { Isolation } from '../store/agent.ts';
import type { Turn } from '../store/chat.ts';
import type { AgentRef } from '../store/paths.ts';
import type { Tier } from '../store/review.ts';
import type { RunRecord } from '../store/run.ts';
import type { Environment } from '../util/environment.ts';
import type { Background } from '../workflows/brief.ts';

/** The options of the commands that start work. Paths are real and absolute, and durations are milliseconds. */
export interface StartOptions {
  cwd: string;
  /** Whether a person can answer questions. */
  attended: boolean;
  role?: string;
  models?: string[];
  thinking?: Thinking;
  exec?: string;
  label?: string;
  context?: Background['context'];
  additionalDirectories?: string[];
  base?: string;
  isolation?: Isolation;
  permissions?: PermissionMode;
  allow?: string[];
  constraints?: string[];
  setup?: string;
  check?: string;
  timeout?: number;
  maxTokens?: number;
  maxCost?: number;
  jobs?: number;
  chain?: boolean;
  subagentModel?: string;
  /** A chat's own model, which takes the place of the configured one. */
  sessionModel?: string;
  /** The chat that asks. */
  parent?: string;
}

/** Of uncommitted work, unless one of `base`, `agent` and `turn` is given. */
export interface ReviewWork {
  kind: 'review';
  tier?: Tier;
  base?: string;
  agent?: AgentRef;
  turn?: Turn;
}

export const defaultBees = 3;

export type Work =
  | ReviewWork
  | { kind: 'delegation'; tasks: TaskInput[] }
  | { kind: 'hive'; question: string; bees: BeeInput[] | number }
  | { kind: 'chat'; title: string; hasPrimary: boolean };

export interface StartRequest {
  /** Lets a request be sent again when the supervisor died before it answered. */
  key: string;
  work: Work;
  options: StartOptions;
  env: Environment;
}

/** What a chat passes on to the work that it starts: its options, with its mode and constraints as they now stand. */
export function inheritedOptions({ id, settings }: RunRecord, options: StartOptions): StartOptions {
  const { permissions, constraints, attended } = settings;
  const { models, role, thinking, ...same } = options;
  return { ...same, sessionModel: models?.[0], permissions, constraints, attended, parent: id };
}
