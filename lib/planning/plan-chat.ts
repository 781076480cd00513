import { backendNames } from '../backends/resolve.ts';
import type { Role } from '../config/roles/role.ts';
import type { AgentSpec } from '../store/agent.ts';
import { MuError } from '../util/errors.ts';
import { oneLine } from '../util/plain.ts';
import { composeBrief, paragraphs } from '../workflows/brief.ts';
import type { ChatPlan } from '../workflows/chat.ts';
import { debriefRequest } from '../workflows/envelopes.ts';
import { cast, roleNamed, withOptions } from './cast.ts';
import { focusOf, labelFrom } from './plan-delegation.ts';
import { resolveRoute, type Situation } from './situation.ts';

/** The primary is the user's agent as they know it. Its tools say how to delegate. */
const primaryRole: Role = {
  name: 'primary',
  description: '',
  prompt: '',
  file: '',
  model: null,
  thinking: null,
  tools: ['read', 'search', 'edit', 'shell', 'web'],
  readOnly: false,
};

export function subagentModel({ options, config }: Pick<Situation, 'options' | 'config'>): string | null {
  return options.subagentModel ?? config.subagents.model;
}

function castPrimary(situation: Situation): AgentSpec {
  const { options } = situation;
  const role = options.role ? roleNamed(situation, options.role) : primaryRole;
  const wishes = { model: options.models?.[0], thinking: options.thinking, isolation: 'shared' } as const;
  const spec = cast(situation, wishes, { part: 'primary', label: 'primary', focus: '', role, difficulty: null }, 0);
  if (spec.backend.kind !== 'acp') {
    throw new MuError(
      'usage',
      `A chat needs an ACP agent, and ${spec.backend.name} is a command; name one with --model.`,
    );
  }
  return { ...spec, inPlaceBecause: null, tools: subagentModel(situation) === 'disabled' ? null : 'subagents' };
}

/** Otherwise only the primary would hear of a misspelt name, when it first delegates. */
function refuseUnknownBackends({ options: { models = [], subagentModel: own }, backends }: Situation): void {
  const routes = own && own !== 'disabled' ? [...models, own] : models;
  const unknown = routes.find((route) => !backendNames(backends).includes(route.split(':')[0] ?? ''));
  if (unknown) resolveRoute(unknown, backends);
}

export function planChat(situation: Situation, hasPrimary: boolean): ChatPlan {
  const { options, config, background } = situation;
  if ((options.models?.length ?? 0) > 1) throw new MuError('usage', 'A chat runs on one model; give --model once.');
  refuseUnknownBackends(situation);
  const primary = hasPrimary ? castPrimary(situation) : null;
  return {
    primary,
    opening: primary ? composeBrief(primary, background, [], '').trim() : '',
    options,
    progressWakeMs: config.subagents.progress_wake_minutes * 60_000,
  };
}

/** `create_subagent`: a worker in the shared workspace, on the model that the user has chosen for that. */
export function castSubagent(situation: Situation, part: string, label: string, focus: string): AgentSpec {
  const { exec, model } = withOptions(situation, { model: subagentModel(situation) ?? undefined });
  const wishes = { exec, model, timeout: situation.options.timeout, isolation: 'shared' } as const;
  const own = { part, label, focus, role: roleNamed(situation, 'worker'), difficulty: null };
  const spec = cast(situation, wishes, own, situation.config.limits.timeout);
  return { ...spec, inPlaceBecause: 'it was started in the shared workspace' };
}

export async function planSubagent(
  situation: Situation,
  { key, prompt, label }: { key: string; prompt: string; label?: string },
): Promise<{ spec: AgentSpec; brief: string }> {
  const focus = await focusOf(situation, prompt);
  const spec = castSubagent(situation, `subagent:${key}`, oneLine(label ?? '', 80) || labelFrom(prompt), focus);
  return {
    spec,
    brief: composeBrief(spec, situation.background, situation.lessonsFor(focus), paragraphs(prompt, debriefRequest)),
  };
}
