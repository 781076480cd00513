import * as z from 'zod/mini';
import { specSchema } from '../../store/agent.ts';
import { flag, number, text, texts } from '../../util/stored-fields.ts';
import { backgroundSchema } from '../request.ts';

const storedPlan = z.object({
  tasks: z.array(z.object({ spec: specSchema, instructions: text, lessons: texts })),
  background: backgroundSchema,
  jobs: number,
  /** In older plans, this stood for each task needing the one before. */
  chain: z.optional(flag),
});

export const planSchema = z.pipe(
  storedPlan,
  z.transform(({ chain, ...plan }) => {
    for (const [index, { spec }] of plan.tasks.entries()) {
      const before = plan.tasks[index - 1];
      if (chain && before) spec.needs = [before.spec.part];
    }
    return plan;
  }),
);
export type DelegationPlan = z.infer<typeof planSchema>;
