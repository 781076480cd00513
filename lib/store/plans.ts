// What each kind of run is to do, and a hive's answer. Few commands read them, so the schemas are built on first use.
import * as z from 'zod/mini';
import { thinkingLevels } from '../config/roles/role.ts';
import { permissionModes } from '../permissions/request.ts';
import { flag, number, numberOrNull, text, textOrNull, texts } from '../util/stored-fields.ts';
import { agentSchema, specSchema } from './agent.ts';
import { mustReadStored } from './format.ts';
import { runPaths } from './paths.ts';
import type { RunKind } from './run.ts';
import { readResultAs } from './runs.ts';

const context = z.lazy(() => z.array(z.object({ name: text, text })));

/** What every brief of a run carries. */
const background = z.lazy(() => z.object({ constraints: texts, context }));
export type Background = z.infer<typeof background>;

/** The options of the commands that start work. Paths are real and absolute, and durations are milliseconds. */
const startOptions = z.lazy(() => {
  const optional = z.object({
    role: text,
    models: texts,
    thinking: z.enum(thinkingLevels),
    exec: text,
    label: text,
    context,
    additionalDirectories: texts,
    base: text,
    isolation: specSchema.shape.isolation,
    permissions: z.enum(permissionModes),
    allow: texts,
    constraints: texts,
    setup: text,
    check: text,
    timeout: number,
    maxTokens: number,
    maxCost: number,
    jobs: number,
    chain: flag,
    subagentModel: text,
    /** A chat's own model, which takes the place of the configured one. */
    sessionModel: text,
    /** The chat that asks. */
    parent: text,
  });
  // `attended` is whether a person can answer questions.
  return z.extend(z.partial(optional), { cwd: text, attended: flag });
});
export type StartOptions = z.infer<typeof startOptions>;

const plans = {
  delegation: () =>
    z.object({
      tasks: z.array(z.object({ spec: specSchema, instructions: text, lessons: texts })),
      background,
      chain: flag,
      jobs: number,
    }),
  hive: () =>
    z.object({
      question: text,
      /** The bees that the user named, or how many an agent is to propose. */
      bees: z.union([z.array(specSchema), number]),
      /** What proposed bees, the proposer, verifiers and the answer's writer are made from. */
      template: specSchema,
      background,
      lessons: texts,
      verifyAfterMs: number,
    }),
  review: () =>
    z.object({
      title: text,
      request: text,
      files: agentSchema.shape.patch.def.innerType.shape.files,
      /** Null where it is too long for a brief. */
      diff: textOrNull,
      /** The general reviewer or, in the extended tier, the supervisor. */
      lead: specSchema,
      validator: specSchema,
      /** Those that the supervisor may launch. */
      specialists: z.array(specSchema),
      background,
      lessons: texts,
    }),
  chat: () =>
    z.object({
      /** Null for `mu mcp`. */
      primary: z.nullable(specSchema),
      /** The constraints and context that go before the first message. */
      opening: text,
      /** What the chat was started with, and passes on to the work that it starts. */
      options: startOptions,
      progressWakeMs: number,
    }),
};
export type Plan<Kind extends RunKind> = z.infer<ReturnType<(typeof plans)[Kind]>>;

export const readPlanOf = <Kind extends RunKind>(run: string, kind: Kind): Plan<Kind> =>
  mustReadStored<unknown>(runPaths(run).plan, plans[kind]()) as Plan<Kind>;

/** `answeredBy` is the agent that wrote it, or null if it was assembled from the board. */
const answerSchema = z.lazy(() => z.object({ answer: text, answeredBy: numberOrNull }));
export type HiveAnswer = z.infer<typeof answerSchema>;

export const readAnswer = (run: string): HiveAnswer | undefined => readResultAs(run, answerSchema);
