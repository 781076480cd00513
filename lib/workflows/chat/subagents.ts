// A chat's own pool of sub-agents, which work in the shared workspace.

import { realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type AgentRecord, isFinished } from '../../store/agent.ts';
import { MuError } from '../../util/errors.ts';
import { isInside } from '../../util/files.ts';
import { paragraphs } from '../../util/plain.ts';
import { specFor } from '../agent-spec.ts';
import { debriefRequest } from '../brief.ts';
import { loadContext, type PlanContext } from '../plan-context.ts';
import type { Chat, ChatRun } from './chat.ts';
import { planSubagent, subagentModel, subagentSpec } from './plan.ts';
import { cwdOf, inheritedOptions } from './stored.ts';

export interface SubagentOrder {
  key: string;
  prompt: string;
  label?: string;
  cwd?: string;
  resume?: string;
}

export interface Started {
  subagentId: number;
  status: 'started';
  agent: string;
  model: string | null;
  label: string;
  notices?: string[];
}

function started({ id, backend, model, label, notices }: AgentRecord): Started {
  return { subagentId: id, status: 'started', agent: backend, model, label, ...(notices.length > 0 && { notices }) };
}

function contextOf(chat: ChatRun, cwd = cwdOf(chat.record, chat.plan.options)): Promise<PlanContext> {
  return loadContext({ ...inheritedOptions(chat.record, chat.plan.options), cwd }, chat.env, chat.record.project);
}

function checkedFolder(chat: ChatRun, cwd: string): string {
  if (!isAbsolute(cwd)) throw new MuError('usage', `cwd must be absolute, and ${cwd} is not.`);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new MuError('usage', `cwd ${cwd} is not a folder.`);
  const real = realpathSync(cwd);
  const allowed = [cwdOf(chat.record, chat.plan.options), ...chat.record.settings.additionalDirectories];
  if (allowed.some((folder) => isInside(folder, real))) return real;
  throw new MuError('usage', `cwd ${real} is outside this session's folders; use one inside ${allowed.join(' or ')}.`);
}

function requireRoom(chat: ChatRun): void {
  const { maxRetained: capacity, maxAgents } = chat.record.settings;
  const active = chat.subagents.filter((agent) => !isFinished(agent)).map(({ id }) => id);
  const next = 'Nothing was queued: wait for a report, or cancel one.';
  if (active.length >= capacity) {
    throw new MuError(
      'failure',
      `The pool is full: subagents ${active.join(', ')} are active, and its capacity is ${capacity}. ${next}`,
    );
  }
  if (!chat.host.capacity.admit(1, maxAgents))
    throw new MuError('failure', `mu already runs its limit of ${maxAgents} agents. ${next}`);
}

async function resumeSubagent(chat: Chat, id: string, prompt: string): Promise<Started> {
  const agent = chat.family.flatMap(({ agents }) => agents).find((one) => String(one.id) === id);
  if (!agent)
    throw new MuError('not-found', `This session has no subagent ${id}; leave out resume to start a new one.`);
  if (!isFinished(agent))
    throw new MuError('failure', `Subagent ${id} is still running; its report will come by itself.`);
  const { run } = chat;
  requireRoom(run);
  // Its last result would otherwise be lost, since the next takes its place.
  const undelivered = chat.due().filter((result) => result.agent?.id === agent.id);
  if (undelivered.length > 0 && chat.primary) chat.deliver(await chat.compose(() => undelivered));
  else if (undelivered.length > 0)
    throw new MuError('failure', `Subagent ${id} has a result that you have not read; call subagent_wait first.`);
  const owner = run.host.open(agent.run);
  owner.secrets ??= run.secrets;
  if (owner !== run) owner.mark({ settings: { ...owner.record.settings, attended: run.record.settings.attended } });
  await run.host.resume(owner, agent.id, { prompt: paragraphs(prompt, debriefRequest) });
  return started(agent);
}

export async function createSubagent(chat: Chat, order: SubagentOrder): Promise<Started> {
  const { run } = chat;
  const { resume, prompt, cwd } = order;
  const folder = cwd === undefined ? undefined : checkedFolder(run, cwd);
  if (resume !== undefined) return run.enqueue(() => resumeSubagent(chat, resume, prompt));
  const { spec, brief } = planSubagent(await contextOf(run, folder), order);
  const earlier = run.subagents.find(({ part }) => part === spec.part);
  if (earlier) return started(earlier);
  // A call that was under way at a Ctrl-C starts nothing.
  if (run.own.muted || run.record.ending) throw new MuError('failure', 'The user has interrupted this turn.');
  requireRoom(run);
  const { id } = run.add(spec, brief);
  run.advance();
  return started(run.agents.get(id) as AgentRecord);
}

/** Leaves spares for `create_subagent` and `delegate`. A fault here is reported when one of them is called. */
export function warmSubagents(chat: ChatRun): void {
  const warm = (context: PlanContext): void => {
    if (subagentModel(context) === 'disabled' || chat.record.ending) return;
    const subagent = subagentSpec(context, '', '', '');
    chat.host.leaveSpare(chat, subagent);
    chat.host.leaveSpare(chat, specFor(context, {}, { ...subagent, difficulty: 'medium' }));
  };
  if (chat.record.settings.warmMs)
    contextOf(chat)
      .then(warm)
      .catch(() => {});
}
