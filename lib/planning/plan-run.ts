import type { AgentSpec } from '../store/agent.ts';
import { home } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import { oneLine } from '../text/plain.ts';
import { redact } from '../text/redact.ts';
import { takeSnapshot } from '../workspace/snapshot.ts';
import { planChat } from './plan-chat.ts';
import { planDelegation } from './plan-delegation.ts';
import { planHive } from './plan-hive.ts';
import type { StartRequest, Work } from './request.ts';
import type { Situation } from './situation.ts';

interface Planned {
  plan: object;
  title: string;
  phase: string;
  /** The agents that will start at once. */
  first: AgentSpec[];
}

async function planWork(situation: Situation, work: Work): Promise<Planned> {
  if (work.kind === 'chat')
    return { plan: planChat(situation, work.hasPrimary), first: [], title: work.title, phase: 'idle' };
  if (work.kind === 'hive') {
    const plan = planHive(situation, work.question, work.bees);
    const first = typeof plan.bees === 'number' ? [plan.template] : plan.bees;
    return { plan, first, title: work.question, phase: 'investigating' };
  }
  const plan = await planDelegation(situation, work.tasks);
  const first = plan.tasks.slice(0, plan.chain ? 1 : plan.jobs).map(({ spec }) => spec);
  return { plan, first, title: work.tasks[0]?.instructions ?? '', phase: 'delegating' };
}

/** Checks a request and fixes what it leaves open. `expect` hears of its first agents while the snapshot is taken. */
export async function planRun(
  situation: Situation,
  { key, work }: StartRequest,
  expect: (run: RunRecord, first: AgentSpec[]) => void,
): Promise<{ run: RunRecord; plan: object }> {
  const { options, env, project, repository, settings } = situation;
  const snapshot =
    repository && work.kind !== 'chat' ? takeSnapshot({ repository, home: home(), env }, { base: options.base }) : null;
  // If planning fails first, its error is the one to tell.
  snapshot?.catch(() => {});
  const { plan, title, phase, first } = await planWork(situation, work);
  const run: RunRecord = {
    ...{ id: '', kind: work.kind, key, project, repository, snapshot: null, settings, phase },
    title: oneLine(await redact(title.slice(0, 4000), env), 1000),
    parent: options.parent ?? null,
    comparison: (options.models?.length ?? 0) > 1,
    ...{ createdAt: Date.now(), finishedAt: null, ending: null, held: null, allowed: [], retried: [] },
    chat: work.kind === 'chat' ? { hasPrimary: work.hasPrimary, children: [], muted: false, pending: [] } : undefined,
  };
  expect(run, first);
  return { run: { ...run, snapshot: await snapshot }, plan };
}
