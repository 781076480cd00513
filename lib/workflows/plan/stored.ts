import * as z from 'zod/mini';
import { specSchema } from '../../store/agent.ts';
import { readResult } from '../../store/runs.ts';
import { number, text, textOrNull, texts } from '../../util/stored-fields.ts';

export const planSchema = z.lazy(() =>
  z.object({
    planner: specSchema,
    brief: text,
    /** The names that a task may use. */
    roles: texts,
    backends: texts,
  }),
);
export type PlanningPlan = z.infer<typeof planSchema>;

/** `rejected` has the times of the planner's answers that were no valid task file. */
export const ownSchema = z.lazy(() => z.object({ rejected: z.optional(z.array(number)) }));
export type PlanningRecord = z.infer<typeof ownSchema>;

/** A task file, or why there is none. */
const resultSchema = z.lazy(() => z.object({ file: textOrNull, problem: textOrNull }));
export type PlanningResult = z.infer<typeof resultSchema>;

export const readTaskFile = (run: string): PlanningResult =>
  readResult(run, resultSchema) ?? { file: null, problem: 'The planner has not finished.' };
