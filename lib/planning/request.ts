import type { BeeInput, TaskInput } from '../config/task-files.ts';
import type { Turn } from '../store/chat.ts';
import type { AgentRef } from '../store/paths.ts';
import type { StartOptions } from '../store/plans.ts';
import type { Tier } from '../store/review.ts';
import type { RunRecord } from '../store/run.ts';
import type { Environment } from '../util/environment.ts';

export type { StartOptions };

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
