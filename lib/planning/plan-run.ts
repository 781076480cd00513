import { setImmediate } from 'node:timers/promises';
import type { AgentSpec } from '../store/agent.ts';
import { home } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import { listed, oneLine } from '../util/plain.ts';
import { redact } from '../util/redact.ts';
import { readHead, type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import { planChat } from './plan-chat.ts';
import { planDelegation } from './plan-delegation.ts';
import { planHive } from './plan-hive.ts';
import { planReview } from './plan-review.ts';
import type { StartRequest, Work } from './request.ts';
import type { Situation } from './situation.ts';

interface Planned {
  plan: object;
  title: string;
  phase: string;
  /** The agents that will start at once. */
  first: AgentSpec[];
  /** A review brings its own snapshot, and a folder with its packet. */
  snapshot?: Snapshot;
  packet?: string;
}

async function planWork(situation: Situation, work: Work): Promise<Planned> {
  if (work.kind === 'chat')
    return { plan: planChat(situation, work.hasPrimary), first: [], title: work.title, phase: 'idle' };
  if (work.kind === 'review') {
    const planned = await planReview(situation, work);
    return { ...planned, first: [], title: planned.plan.title, phase: '' };
  }
  if (work.kind === 'hive') {
    const plan = planHive(situation, work.question, work.bees);
    const first = typeof plan.bees === 'number' ? [plan.template] : plan.bees;
    return { plan, first, title: work.question, phase: 'investigating' };
  }
  const plan = await planDelegation(situation, work.tasks);
  const first = plan.tasks.slice(0, plan.chain ? 1 : plan.jobs).map(({ spec }) => spec);
  const labels = [...new Set(plan.tasks.map(({ spec }) => spec.label))];
  const title =
    work.tasks.length > 1 ? `${work.tasks.length} tasks: ${listed(labels)}` : (work.tasks[0]?.instructions ?? '');
  return { plan, first, title, phase: 'delegating' };
}

/**
 * Checks a request and fixes what it leaves open. `expect` hears of its first agents while the snapshot is taken,
 * and gives what is to be done once that has a core to spare.
 */
export async function planRun(
  situation: Situation,
  { key, work }: StartRequest,
  expect: (run: RunRecord, first: AgentSpec[]) => () => void,
): Promise<{ run: RunRecord; plan: object; packet?: string }> {
  const { options, env, project, repository, settings } = situation;
  const startsFromFiles = work.kind === 'delegation' || work.kind === 'hive';
  let onScanned = (): void => {};
  const wanted = { base: options.base, onScanned: () => onScanned() };
  // It follows whatever planning needs no waiting, since that is quicker and lets a backend start.
  const snapshot = setImmediate().then(() =>
    repository && startsFromFiles ? takeSnapshot({ repository, home: home(), env }, wanted) : null,
  );
  // If planning fails first, its error is the one to tell.
  snapshot.catch(() => {});
  const { plan, title, phase, first, ...own } = await planWork(situation, work);
  const run: RunRecord = {
    id: '',
    kind: work.kind,
    key,
    project,
    repository,
    snapshot: null,
    settings,
    phase,
    title: oneLine(await redact(title.slice(0, 4000), env), 1000),
    parent: options.parent ?? null,
    comparison: (options.models?.length ?? 0) > 1,
    createdAt: Date.now(),
    finishedAt: null,
    ending: null,
    held: null,
    allowed: [],
    retried: [],
    chat: work.kind === 'chat' ? { hasPrimary: work.hasPrimary, children: [], muted: false, pending: [] } : undefined,
  };
  onScanned = expect(run, first);
  const taken = own.snapshot ?? (await snapshot);
  const at = repository && options.base ? await readHead({ repository, home: home(), env }) : taken;
  const startedOn = at && { head: at.head, branch: at.branch };
  return { run: { ...run, snapshot: taken, startedOn }, plan, packet: own.packet };
}
