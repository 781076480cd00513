import { home } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import { oneLine } from '../util/plain.ts';
import { redact } from '../util/redact.ts';
import type { PlanContext } from '../workflows/plan-context.ts';
import { candidateCount, type StartRequest } from '../workflows/request.ts';
import type { Planned } from '../workflows/workflow.ts';
import { readHead } from '../workspace/snapshot/snapshot.ts';

/** The record of a planned run, which has no id yet. */
export async function newRecord(
  context: PlanContext,
  { key, work }: StartRequest,
  planned: Planned<object>,
): Promise<RunRecord> {
  const { options, env, project, repository, settings } = context;
  const { title, phase, own, snapshot = null } = planned;
  const at = repository && options.base ? await readHead({ repository, home: home(), env }) : snapshot;
  return {
    id: '',
    kind: work.kind,
    key,
    project,
    repository,
    snapshot,
    startedOn: at && { head: at.head, branch: at.branch },
    settings,
    phase,
    title: oneLine(redact(title.slice(0, 4000), env), 1000),
    parent: options.parent ?? null,
    comparison: candidateCount(options) > 1,
    createdAt: Date.now(),
    finishedAt: null,
    ending: null,
    held: null,
    delivery: options.delivery,
    allowed: [],
    retried: [],
    own,
  };
}
