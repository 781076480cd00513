import type { AgentRecord } from '../store/agent.ts';
import { MuError } from '../util/errors.ts';
import { type ReviewPlan, reviewBrief, specialistTask } from '../workflows/review-briefs.ts';
import type { Action } from '../workflows/workflow.ts';
import { LiveRun } from './live-run.ts';

/** A review that the supervisor holds. Only the review itself resumes its agents, so none outlives it. */
export class LiveReview extends LiveRun {
  declare readonly plan: ReviewPlan;
  #resumed = false;

  /** `launch_reviewer`. A second call for one specialist starts nothing. */
  launch(name: string, hypothesis: string): AgentRecord {
    const { record, plan } = this;
    const spec = plan.specialists.find(({ part }) => part === `reviewer:${name}`);
    if (!spec || record.review?.vetting || record.ending || record.finishedAt !== null)
      throw new MuError('failure', `${name} cannot be launched any more; give your answer.`);
    const agent =
      this.subagents.find(({ part }) => part === spec.part) ??
      this.add(spec, reviewBrief(record.id, plan, spec, specialistTask(hypothesis)));
    this.advance();
    return agent;
  }

  override async resume(id: number): Promise<void> {
    throw new MuError('failure', `Agent ${id} belongs to a review; \`mu review\` starts another.`);
  }

  protected override perform(action: Action): boolean {
    if (action.type === 'finish') for (const runner of this.runners.values()) void runner.release();
    if (action.type === 'resume' && !this.#resumed) {
      this.#resumed = true;
      const runner = this.runners.get(action.agent);
      // Once it is gone, the workflow turns to a fresh validator.
      runner?.call('nextTask', action.prompt).catch(() => runner.release());
    }
    return super.perform(action);
  }
}
