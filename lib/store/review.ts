import * as z from 'zod/mini';
import { number, texts } from '../util/stored-fields.ts';
import { findingsSchema } from './run.ts';
import { readResultAs } from './runs.ts';

export type Tier = 'quick' | 'extended';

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
  return { run, ...(readResultAs(run, verdictSchema) ?? { ...emptyVerdict, gaps: ['The review has not finished.'] }) };
}
