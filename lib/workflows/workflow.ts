import type { ZodMiniType } from 'zod/mini';
import type { LedgerLine } from '../store/board.ts';
import type { LiveRun } from '../supervisor/live-run.ts';
import type { Snapshot } from '../workspace/shapes.ts';
import type { PlanContext } from './plan-context.ts';
import type { Driver, Reporting } from './step.ts';

export interface Planned<Plan, Own = unknown> {
  plan: Plan;
  title: string;
  phase: string;
  /** The workflow's own stored state, if it does not begin as `{}`. */
  own?: Own;
  /** The files that its agents start from. */
  snapshot?: Snapshot | null;
  /** A folder that becomes the run's own, for the agents that have `readsPacket`. */
  packet?: string;
  /** The judge's verdicts during planning. */
  ledger?: LedgerLine[];
}

/** One kind of run. */
export interface Workflow<Work, Plan extends object, Own = unknown, Requests = object> {
  planSchema: ZodMiniType<Plan>;
  /** For a workflow that stores state of its own. */
  ownSchema?: ZodMiniType<Own>;
  /** Checks a request, and fixes all that it leaves open. */
  plan(context: PlanContext, work: Work): Promise<Planned<Plan, Own>>;
  drive(run: LiveRun<Plan, Own>): Driver<Plan, Own, Requests>;
  reporting: Reporting;
}
