// A chat's own pool of sub-agents, which work in the shared workspace.
import { realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { recipeFor } from '../../agent/recipe.ts';
import { cast } from '../../planning/cast.ts';
import { castSubagent, planSubagent, subagentModel } from '../../planning/plan-chat.ts';
import { inheritedOptions } from '../../planning/request.ts';
import { assess, type Situation } from '../../planning/situation.ts';
import { type AgentRecord, type AgentSpec, isFinished } from '../../store/agent.ts';
import { MuError } from '../../util/errors.ts';
import { isInside } from '../../util/files.ts';
import { paragraphs } from '../../workflows/brief.ts';
import { debriefRequest } from '../../workflows/envelopes.ts';
import type { Supervisor } from '../supervisor.ts';
import type { LiveChat } from './live-chat.ts';

export interface SubagentOrder {
  run: string;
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

function situationOf(chat: LiveChat, cwd = chat.plan.options.cwd): Promise<Situation> {
  return assess({ ...inheritedOptions(chat.record, chat.plan.options), cwd }, chat.env, chat.record.project);
}

function checkedFolder(chat: LiveChat, cwd: string): string {
  if (!isAbsolute(cwd)) throw new MuError('usage', `cwd must be absolute, and ${cwd} is not.`);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new MuError('usage', `cwd ${cwd} is not a folder.`);
  const real = realpathSync(cwd);
  const allowed = [chat.plan.options.cwd, ...chat.record.settings.additionalDirectories];
  if (allowed.some((folder) => isInside(folder, real))) return real;
  throw new MuError('usage', `cwd ${real} is outside this session's folders; use one inside ${allowed.join(' or ')}.`);
}

function requireRoom(supervisor: Supervisor, chat: LiveChat): void {
  const { maxRetained: capacity, maxAgents } = chat.record.settings;
  const active = chat.subagents.filter((agent) => !isFinished(agent)).map(({ id }) => id);
  const next = 'Nothing was queued: wait for a report, or cancel one.';
  if (active.length >= capacity) {
    throw new MuError(
      'failure',
      `The pool is full: subagents ${active.join(', ')} are active, and its capacity is ${capacity}. ${next}`,
    );
  }
  if (!supervisor.capacity.admit(1, maxAgents))
    throw new MuError('failure', `mu already runs its limit of ${maxAgents} agents. ${next}`);
}

async function resumeSubagent(supervisor: Supervisor, chat: LiveChat, id: string, prompt: string): Promise<Started> {
  const agent = chat.family.flatMap(({ agents }) => agents).find((one) => String(one.id) === id);
  if (!agent)
    throw new MuError('not-found', `This session has no subagent ${id}; leave out resume to start a new one.`);
  if (!isFinished(agent))
    throw new MuError('failure', `Subagent ${id} is still running; its report will come by itself.`);
  if (!agent.retained)
    throw new MuError('failure', `Subagent ${id} has been reaped; start a new one, with a brief that stands alone.`);
  requireRoom(supervisor, chat);
  // Its last result would otherwise be lost, since the next takes its place.
  const untold = chat.due().filter((result) => result.agent?.id === agent.id);
  if (untold.length > 0 && chat.primary) chat.tell(await chat.compose(() => untold));
  else if (untold.length > 0)
    throw new MuError('failure', `Subagent ${id} has a result that you have not read; call subagent_wait first.`);
  await supervisor.open(agent.run).resume(agent.id, paragraphs(prompt, debriefRequest), chat.record.settings.attended);
  return started(agent);
}

export async function createSubagent(supervisor: Supervisor, order: SubagentOrder): Promise<Started> {
  const chat = supervisor.openChat(order.run);
  const { resume, prompt, cwd } = order;
  const folder = cwd === undefined ? undefined : checkedFolder(chat, cwd);
  if (resume !== undefined) return chat.inTurn(() => resumeSubagent(supervisor, chat, resume, prompt));
  const { spec, brief } = await planSubagent(await situationOf(chat, folder), order);
  const earlier = chat.subagents.find(({ part }) => part === spec.part);
  if (earlier) return started(earlier);
  // A call that was under way at a Ctrl-C starts nothing.
  if (chat.record.chat?.muted || chat.record.ending)
    throw new MuError('failure', 'The user has interrupted this turn.');
  requireRoom(supervisor, chat);
  const { id } = chat.add(spec, brief);
  chat.advance();
  return started(chat.agents.get(id) as AgentRecord);
}

/** Spares for `create_subagent` and `delegate`, while the primary thinks. A fault here is told when one is called. */
export function warmSubagent(supervisor: Supervisor, chat: LiveChat): void {
  const { warmMs } = chat.record.settings;
  const warm = (situation: Situation): void => {
    const { record, secrets } = chat;
    if (subagentModel(situation) === 'disabled' || !secrets || record.ending) return;
    const leave = (spec: AgentSpec): void => supervisor.leaveSpare(record, recipeFor(record, spec, secrets));
    const subagent = castSubagent(situation, '', '', '');
    leave(subagent);
    leave(cast(situation, {}, { ...subagent, difficulty: 'medium' }, 0));
  };
  if (warmMs)
    situationOf(chat)
      .then(warm)
      .catch(() => {});
}
