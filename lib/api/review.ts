// Starting a review and reading its result: what `mu review` and `/review` call.

import { existsSync } from 'node:fs';
import { isFinished } from '../store/agent.ts';
import { readSpec } from '../store/agents.ts';
import { MuError } from '../util/errors.ts';
import { oneLine } from '../util/plain.ts';
import type { StartOptions } from '../workflows/request.ts';
import type { ReviewWork, Tier } from '../workflows/review/stored.ts';
import { startUnder } from './chat.ts';
import { startWork } from './control.ts';
import { ensureRecovered } from './supervisor.ts';
import { agentsWithPatches, findOneAgent, findTarget, type Target } from './targets.ts';

/** With neither `id` nor `base`, uncommitted work. Where nothing has changed, a start fails with `nothing-to-do`. */
export interface ReviewRequest {
  /** An agent, or a run with one patch. */
  id?: string;
  base?: string;
  tier?: Tier;
}

/** An agent's patch is reviewed in that agent's repository, wherever the caller is. */
async function orderFor({ id, base, tier }: ReviewRequest): Promise<[ReviewWork, Partial<StartOptions>]> {
  if (id === undefined) return [{ kind: 'review', base, tier }, {}];
  if (base !== undefined) throw new MuError('usage', "An agent's patch has a base of its own; leave out --base.");
  await ensureRecovered();
  if (!/^[#r]?\d+$/.test(id))
    throw new MuError('not-found', `There is no agent or run "${oneLine(id, 40)}"; for a branch, use --base.`);
  const target = findTarget(id);
  const busy = target.agents.find((agent) => !isFinished(agent));
  if (busy) throw new MuError('failure', `Agent ${busy.id} is still ${busy.state}; \`mu wait ${id}\` waits for it.`);
  const patched = agentsWithPatches(target);
  const unknown = target.agents.find(
    (agent) => agent.dropped || agent.unsaved || !(readSpec(agent).repository || readSpec(agent).role.readOnly),
  );
  if (patched.length === 0 && unknown)
    throw new MuError('failure', `There is no patch of agent ${unknown.id}; \`mu show ${unknown.id}\` says why.`);
  if (patched.length === 0) throw new MuError('nothing-to-do', `Nothing to review: ${id} changed no files.`);
  const agent = findOneAgent(id, (one) => patched.some((other) => other.id === one.id));
  const cwd = readSpec(agent).repository?.root ?? '';
  if (!existsSync(cwd)) throw new MuError('failure', `${cwd} is gone; \`mu diff ${id}\` still prints the patch.`);
  return [{ kind: 'review', agent: { run: agent.run, id: agent.id }, tier }, { cwd }];
}

export async function startReview(request: ReviewRequest, options: StartOptions): Promise<Target> {
  const [work, own] = await orderFor(request);
  return startWork(work, { ...options, ...own, base: undefined });
}

/** Its confirmed findings go to that chat's primary, as one corrective turn. */
export async function startReviewUnder(chat: string, request: ReviewRequest = {}): Promise<Target> {
  return startUnder(chat, ...(await orderFor(request)));
}
