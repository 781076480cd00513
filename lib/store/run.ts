import * as z from 'zod/mini';
import { permissionModes } from '../permissions/request.ts';
import type { Environment } from '../util/environment.ts';
import { flag, number, numberOrNull, numbers, text, textOrNull, texts } from '../util/stored-fields.ts';
import { repositorySchema, snapshotSchema } from '../workspace/shapes.ts';
import { routeSchema } from './agent.ts';

/** What holds for every agent of a run: the options and the configuration at its start. */
const settingsSchema = z.object({
  permissions: z.enum(permissionModes),
  allow: texts,
  /** Whether a person can be asked. */
  attended: flag,
  trusted: flag,
  /** The path of a bubblewrap that works. */
  bubblewrap: textOrNull,
  additionalDirectories: texts,
  constraints: texts,
  setup: textOrNull,
  maxTokens: numberOrNull,
  maxCostUsd: numberOrNull,
  maxAgents: number,
  maxRetained: number,
  graceMs: number,
  modelStallMs: number,
  toolStallMs: number,
  warmMs: number,
  judge: z.object({ model: textOrNull, base_url: textOrNull, api_key_env: textOrNull, timeout: number }),
  /** With `auto_failover`, the routes that can be launched. */
  failover: z.array(routeSchema),
});
export type Settings = z.infer<typeof settingsSchema>;

/** A user's turn, with the turns that its sub-agents' reports cause. `before` is the workspace's tree when it began. */
const turnSchema = z.object({ key: text, request: text, before: text });
export type Turn = z.infer<typeof turnSchema>;

/** What a chat's record has beyond a run's. */
const chatSchema = z.object({
  /** False for `mu mcp`, whose primary is the user's own agent. */
  hasPrimary: flag,
  /** The runs that it has started. */
  children: texts,
  /** Set by Ctrl-C: reports wait for the next user turn. */
  muted: flag,
  /** What mu has to tell the primary with the next user turn. */
  pending: texts,
  /** With `review.auto`, the turn that is yet to be reviewed. */
  turn: z.optional(turnSchema),
  /** For the user: the last time that such a review could not start. */
  unreviewed: z.optional(z.object({ at: number, text })),
});
export type ChatRecord = z.infer<typeof chatSchema>;

export const findingsSchema = z.array(
  z.object({
    /** From the top of the repository. */
    path: text,
    line: number,
    priority: z.enum(['P0', 'P1', 'P2', 'P3']),
    claim: text,
    evidence: text,
  }),
);
export type Finding = z.infer<typeof findingsSchema>[number];

/** What a review's record has beyond a run's. */
const reviewSchema = z.object({
  /** Set before the supervisor is resumed, which replaces its report: what it is to vet, and when its study ended. */
  vetting: z.optional(z.object({ claims: findingsSchema, gaps: texts, after: numberOrNull })),
  /** Set at the end, so that a chat and a row need not read the result. */
  counts: z.optional(z.object({ findings: number, gaps: number })),
});

/** A run as it stands. The supervisor writes it. */
export const runSchema = z.object({
  id: text,
  kind: z.enum(['delegation', 'hive', 'review', 'chat']),
  /** The request's own id, so that a repeated request starts nothing twice. */
  key: text,
  title: text,
  /** The chat that started it. */
  parent: textOrNull,
  project: text,
  /** What the folder `project` is known by, wherever it is moved. */
  checkout: z.optional(text),
  repository: z.nullable(repositorySchema),
  snapshot: z.nullable(snapshotSchema),
  /** Where the user's checkout stood at the start. */
  startedOn: z.nullish(z.object({ head: textOrNull, branch: textOrNull })),
  settings: settingsSchema,
  /** Whether its agents do one task on different models. */
  comparison: flag,
  createdAt: number,
  finishedAt: numberOrNull,
  phase: text,
  /** Set once a person has ended the whole run. */
  ending: z.nullable(z.enum(['stopped', 'killed'])),
  /** Why queued agents are not started. */
  held: textOrNull,
  /** Names the damaged file that keeps it from starting any more agents. */
  damage: z.optional(text),
  /** The keys of questions answered with `--always`. */
  allowed: texts,
  /** Agents whose tasks were started again. */
  retried: numbers,
  chat: z.optional(chatSchema),
  review: z.optional(reviewSchema),
});
export type RunRecord = z.infer<typeof runSchema>;
export type RunKind = RunRecord['kind'];

/** What a run needs and no file may hold. */
export interface Secrets {
  env: Environment;
  backendEnv: Record<string, Environment>;
}
