import type { LiveRun } from '../../supervisor/live-run.ts';
import { MuError } from '../../util/errors.ts';
import type { Workflow } from '../workflow.ts';
import { planReview } from './plan.ts';
import { reviewBrief, specialistTask, vettingPrompt } from './prompts.ts';
import { describeReview } from './result.ts';
import { step } from './step.ts';
import { ownSchema, planSchema, type ReviewPlan, type ReviewRecord, type ReviewWork, reviewCounts } from './stored.ts';

type Run = LiveRun<ReviewPlan, ReviewRecord>;
type Launch = { name: string; hypothesis: string };

/** A second call for one specialist starts nothing. */
function launchReviewer(run: Run, { name, hypothesis }: Launch): object {
  const { record, plan } = run;
  const spec = plan.specialists.find(({ part }) => part === `reviewer:${name}`);
  if (!spec || run.own.vetting || record.ending || record.finishedAt !== null)
    throw new MuError('failure', `${name} cannot be launched any more; give your answer.`);
  const { id, label } =
    run.subagents.find(({ part }) => part === spec.part) ??
    run.add(spec, reviewBrief(record.id, plan, spec, specialistTask(hypothesis)));
  run.advance();
  return { id, name, label, status: 'started' };
}

/** Gives the supervisor its second task. If that fails its runner goes, and `step` turns to a fresh validator. */
async function vet({ plan, own, subagents, runners }: Run): Promise<void> {
  const runner = runners.get(subagents.find(({ part }) => part === plan.lead.part)?.id ?? -1);
  if (!runner || !own.vetting) throw new Error("The review's supervisor has no runner.");
  await runner.call('nextTask', vettingPrompt(own.vetting.claims, own.vetting.gaps)).catch((error: unknown) => {
    void runner.release();
    throw error;
  });
}

export const review: Workflow<ReviewWork, ReviewPlan, ReviewRecord, { launchReviewer(params: Launch): object }> = {
  planSchema,
  ownSchema,
  plan: planReview,
  drive: (run) => ({
    step,
    effects: { vet: () => vet(run) },
    requests: { launchReviewer: (params) => launchReviewer(run, params) },
    keepsAgents: 'for itself',
  }),
  // A review with nothing to correct wakes nobody.
  reporting: { inBackground: true, hasResult: (run) => Boolean(reviewCounts(run)?.findings), describe: describeReview },
};
