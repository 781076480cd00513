import type { BeeInput, TaskInput } from '../config/task-files.ts';
import type { Environment } from '../os/environment.ts';
import type { PermissionMode } from '../permissions/request.ts';
import type { Thinking } from '../roles/role.ts';
import type { Isolation } from '../store/agent.ts';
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
  /** The chat that asks. */
  parent?: string;
}

export type Work =
  { kind: 'delegation'; tasks: TaskInput[] } | { kind: 'hive'; question: string; bees: BeeInput[] | number };

export interface StartRequest {
  /** Lets a request be sent again when the supervisor died before it answered. */
  key: string;
  work: Work;
  options: StartOptions;
  env: Environment;
}
