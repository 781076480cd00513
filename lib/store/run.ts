import type { Config } from '../config/config.ts';
import type { PermissionMode } from '../permissions/request.ts';
import type { Environment } from '../util/environment.ts';
import type { Repository } from '../workspace/repository.ts';
import type { Snapshot } from '../workspace/snapshot/snapshot.ts';
import type { Route } from './agent.ts';
import type { ChatRecord } from './chat.ts';
import type { ReviewRecord } from './review.ts';

export type RunKind = 'delegation' | 'hive' | 'review' | 'chat';

/** What holds for every agent of a run: the options and the configuration at its start. */
export interface Settings {
  permissions: PermissionMode;
  allow: string[];
  /** Whether a person can be asked. */
  attended: boolean;
  trusted: boolean;
  /** The path of a bubblewrap that works. */
  bubblewrap: string | null;
  additionalDirectories: string[];
  constraints: string[];
  setup: string | null;
  maxTokens: number | null;
  maxCostUsd: number | null;
  maxAgents: number;
  maxRetained: number;
  graceMs: number;
  modelStallMs: number;
  toolStallMs: number;
  warmMs: number;
  judge: Config['judge'];
  /** With `auto_failover`, the routes that can be launched. */
  failover: Route[];
}

/** A run as it stands. The supervisor writes it. */
export interface RunRecord {
  id: string;
  kind: RunKind;
  /** The request's own id, so that a repeated request starts nothing twice. */
  key: string;
  title: string;
  /** The chat that started it. */
  parent: string | null;
  project: string;
  repository: Repository | null;
  snapshot: Snapshot | null;
  settings: Settings;
  /** Whether its agents do one task on different models. */
  comparison: boolean;
  createdAt: number;
  finishedAt: number | null;
  phase: string;
  /** Set once a person has ended the whole run. */
  ending: 'stopped' | 'killed' | null;
  /** Why queued agents are not started. */
  held: string | null;
  /** The keys of questions answered with `--always`. */
  allowed: string[];
  /** Agents whose tasks were started again. */
  retried: number[];
  chat?: ChatRecord;
  review?: ReviewRecord;
}

/** What a run needs and no file may hold. */
export interface Secrets {
  env: Environment;
  backendEnv: Record<string, Environment>;
}
