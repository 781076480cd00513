import type { Workflow } from '../workflow.ts';
import { type HiveWork, planHive } from './plan.ts';
import { describeHive } from './result.ts';
import { step } from './step.ts';
import { type HivePlan, isBee, planSchema } from './stored.ts';

export const hive: Workflow<HiveWork, HivePlan> = {
  planSchema,
  plan: planHive,
  drive: () => ({ step, hearsNotes: isBee }),
  reporting: { hasResult: () => true, describe: describeHive },
};
