import * as z from 'zod/mini';
import { specSchema } from '../../store/agent.ts';
import { flag, number, text, texts } from '../../util/stored-fields.ts';
import { backgroundSchema } from '../request.ts';

export const planSchema = z.object({
  tasks: z.array(z.object({ spec: specSchema, instructions: text, lessons: texts })),
  background: backgroundSchema,
  chain: flag,
  jobs: number,
});
export type DelegationPlan = z.infer<typeof planSchema>;
