import * as z from 'zod/mini';
import { patchFileSchema, specSchema } from '../../store/agent.ts';
import type { AgentRef } from '../../store/paths.ts';
import type { RunRecord } from '../../store/run.ts';
import { readResult } from '../../store/runs.ts';
import { number, numberOrNull, text, textOrNull, texts } from '../../util/stored-fields.ts';
import { backgroundSchema } from '../request.ts';

export type Tier = 'quick' | 'extended';

/** Of uncommitted work, unless one of `base`, `agent` and `turn` is given. */
export interface ReviewWork {
  kind: 'review';
  tier?: Tier;
  base?: string;
  agent?: AgentRef;
  /** A chat's turn: what the user asked for, and the workspace's tree when it began. */
  turn?: { request: string; before: string };
}

export const planSchema = z.lazy(() =>
  z.object({
    title: text,
    request: text,
    files: z.array(patchFileSchema),
    /** Null where it is too long for a brief. */
    diff: textOrNull,
    /** The general reviewer or, in the extended tier, the supervisor. */
    lead: specSchema,
    validator: specSchema,
    /** Those that the supervisor may launch. */
    specialists: z.array(specSchema),
    background: backgroundSchema,
    lessons: texts,
  }),
);
export type ReviewPlan = z.infer<typeof planSchema>;

/** A finding's `path` is from the top of the repository. */
const findingsSchema = z.lazy(() =>
  z.array(
    z.object({ path: text, line: number, priority: z.enum(['P0', 'P1', 'P2', 'P3']), claim: text, evidence: text }),
  ),
);
export type Finding = z.infer<typeof findingsSchema>[number];

export const ownSchema = z.lazy(() =>
  z.object({
    /** Set before the supervisor is resumed, which replaces its report: what it is to vet, and when its study ended. */
    vetting: z.optional(z.object({ claims: findingsSchema, gaps: texts, after: numberOrNull })),
    /** Set at the end, so that a chat and a row need not read the result. */
    counts: z.optional(z.object({ findings: number, gaps: number })),
  }),
);
export type ReviewRecord = z.infer<typeof ownSchema>;

export const reviewCounts = ({ kind, own }: RunRecord): ReviewRecord['counts'] =>
  kind === 'review' ? ownSchema.safeParse(own).data?.counts : undefined;

const verdictSchema = z.lazy(() =>
  z.object({
    /** Those that were confirmed, the worst first. */
    findings: findingsSchema,
    /** What was not covered, one sentence each. */
    gaps: texts,
    /** Those that nobody could check. */
    unverified: findingsSchema,
    /** How many were checked and did not hold. */
    dropped: number,
  }),
);
export type ReviewVerdict = z.infer<typeof verdictSchema>;

type ReviewResult = { run: string } & ReviewVerdict;

export const emptyVerdict: ReviewVerdict = { findings: [], gaps: [], unverified: [], dropped: 0 };

/** Of a review that has finished. */
export function readReview(run: string): ReviewResult {
  return { run, ...(readResult(run, verdictSchema) ?? { ...emptyVerdict, gaps: ['The review has not finished.'] }) };
}
