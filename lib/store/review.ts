import type { Finding } from '../util/findings.ts';
import { readResult } from './runs.ts';

export type Tier = 'quick' | 'extended';

/** What a review's record has beyond a run's. */
export interface ReviewRecord {
  /** Set before the supervisor is resumed, which replaces its report: what it is to vet, and when its study ended. */
  vetting?: { claims: Finding[]; gaps: string[]; after: number | null };
  /** Set at the end, so that a chat and a row need not read the result. */
  counts?: { findings: number; gaps: number };
}

export interface ReviewVerdict {
  /** Those that were confirmed, the worst first. */
  findings: Finding[];
  /** What was not covered, one sentence each. */
  gaps: string[];
  /** Those that nobody could check. */
  unverified: Finding[];
  /** How many were checked and did not hold. */
  dropped: number;
}

type ReviewResult = { run: string } & ReviewVerdict;

export const emptyVerdict: ReviewVerdict = { findings: [], gaps: [], unverified: [], dropped: 0 };

/** Of a review that has finished. */
export function readReview(run: string): ReviewResult {
  return { run, ...(readResult<ReviewVerdict>(run) ?? { ...emptyVerdict, gaps: ['The review has not finished.'] }) };
}
