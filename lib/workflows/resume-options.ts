import { type BackendContext, reportsCost } from '../backends/resolve.ts';
import type { AgentSpec } from '../store/agent.ts';
import type { AgentRef } from '../store/paths.ts';
import type { RunRecord } from '../store/run.ts';
import type { Environment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { resolveModel } from './plan-context.ts';
import type { StartOptions } from './request.ts';

export interface ResumeOptions
  extends Pick<StartOptions, 'attended' | 'check' | 'allow' | 'confinement' | 'context' | 'images'> {
  model?: string;
  rebase?: boolean;
}

export interface ResumeRequest {
  agent: AgentRef;
  prompt: string;
  options: ResumeOptions;
  env: Environment;
}

function modelChange({ settings }: RunRecord, spec: AgentSpec, name: string, backends: BackendContext) {
  const chosen = resolveModel(name, backends);
  if (chosen.backend.kind !== spec.backend.kind)
    throw new MuError(
      'usage',
      `A command and an ACP agent cannot take each other's place; use \`mu delegate --from ID\`.`,
    );
  if (settings.maxCostUsd !== null && !reportsCost(chosen.backend))
    throw new MuError('usage', `${chosen.backend.name} reports no cost, so this run's --max-cost cannot hold.`);
  return { ...chosen, preferredModel: null };
}

/** What the options of a resume or a retry change in an agent's spec, if anything. */
export function changesFor(
  run: RunRecord,
  spec: AgentSpec,
  { model, check, confinement, images = [], allow = [] }: ResumeOptions,
  backends: BackendContext,
): Partial<AgentSpec> | undefined {
  if (spec.backend.kind === 'exec' && images.length > 0)
    throw new MuError(
      'usage',
      `${spec.backend.name} is a command, which takes no images; leave the image out of --context.`,
    );
  const changes = {
    ...(model !== undefined && modelChange(run, spec, model, backends)),
    ...(check !== undefined && { check, checkNeedsPatch: false }),
    ...(confinement && { confinement }),
    ...(allow.length > 0 && { allow: [...(spec.allow ?? []), ...allow] }),
  };
  return Object.keys(changes).length > 0 ? changes : undefined;
}
