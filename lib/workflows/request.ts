import * as z from 'zod/mini';
import { thinkingLevels } from '../config/roles/role.ts';
import { confinements } from '../permissions/confinements.ts';
import { permissionModes } from '../permissions/request.ts';
import { agentSchema } from '../store/agent.ts';
import type { Environment } from '../util/environment.ts';
import { flag, number, text, texts } from '../util/stored-fields.ts';

// Few commands read a plan, so the schemas of plans are built on first use.
const context = z.lazy(() => z.array(z.object({ name: text, text })));

/** What every brief of a run carries. */
export const backgroundSchema = z.lazy(() => z.object({ constraints: texts, context }));
export type Background = z.infer<typeof backgroundSchema>;

/** The options of the commands that start work. Paths are real and absolute, and durations are milliseconds. */
export const startOptionsSchema = z.lazy(() => {
  const optional = z.object({
    role: text,
    models: texts,
    thinking: z.enum(thinkingLevels),
    exec: text,
    label: text,
    context,
    /** Those that `context` names. */
    images: z.array(z.object({ file: text, base64: text })),
    additionalDirectories: texts,
    base: text,
    from: texts,
    /** What the caller will do with the patches, which a retry then does too. */
    delivery: z.enum(['apply', 'land']),
    isolation: agentSchema.shape.isolation,
    permissions: z.enum(permissionModes),
    confinement: z.enum(confinements),
    allow: texts,
    constraints: texts,
    setup: text,
    check: text,
    timeout: number,
    maxTokens: number,
    maxCost: number,
    onQuota: text,
    jobs: number,
    chain: flag,
    attempts: number,
    best: flag,
    subagentModel: text,
    /** A chat's own model, which takes the place of the configured one. */
    sessionModel: text,
    /** The chat that asks. */
    parent: text,
  });
  // `attended` is whether a person can answer questions.
  return z.extend(z.partial(optional), { cwd: text, attended: flag });
});
export type StartOptions = z.infer<typeof startOptionsSchema>;

/** How many agents do each task. */
export const candidateCount = ({ models, attempts = 1 }: Pick<StartOptions, 'models' | 'attempts'>): number =>
  (models?.length || 1) * attempts;

export interface StartRequest<Work = { kind: string }> {
  /** Lets a request be sent again when the supervisor died before it answered. */
  key: string;
  work: Work;
  options: StartOptions;
  env: Environment;
}
