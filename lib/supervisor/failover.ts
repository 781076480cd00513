// With `auto_failover`, a model that cannot serve is set aside until it has recovered.
import * as z from 'zod/mini';
import type { AgentRecord, AgentSpec, BackendModel } from '../store/agent.ts';
import { readStored, writeStored } from '../store/format.ts';
import { homePaths } from '../store/paths.ts';
import { unlessDamaged } from '../util/files.ts';
import { number, text } from '../util/stored-fields.ts';

const lowestQuotaPercent = 5;
/** Where a backend does not say when its quota returns, or could not start, it is tried again after this long. */
const restMs = 5 * 60_000;

const storedSchema = z.object({ routes: z.record(text, z.object({ until: number, why: text })) });
type SetAside = z.infer<typeof storedSchema>['routes'];

export const modelName = ({ backend, model }: BackendModel): string =>
  model ? `${backend.name}:${model}` : backend.name;

function readSetAside(): SetAside {
  const stored = unlessDamaged(() => readStored(homePaths().setAside, storedSchema))?.routes ?? {};
  return Object.fromEntries(Object.entries(stored).filter(([, { until }]) => until > Date.now()));
}

function troubleOf({ reason, quota, unlaunchable, resumesAt }: AgentRecord): string | undefined {
  if (resumesAt !== null) return 'has met a limit';
  if (reason === 'quota') return 'is out of quota';
  if (reason === 'auth' || unlaunchable) return 'cannot start';
  return quota && quota.percentLeft <= lowestQuotaPercent ? `has ${quota.percentLeft}% of its quota left` : undefined;
}

/** Learns from an agent whether its model can serve. */
export function noteAvailability(model: BackendModel, agent: AgentRecord): void {
  const setAside = readSetAside();
  const why = troubleOf(agent);
  const { percentLeft = 100, resetsAt } = agent.quota ?? {};
  const reset = percentLeft <= lowestQuotaPercent && Date.parse(resetsAt ?? '');
  if (why) setAside[modelName(model)] = { why, until: reset || Math.max(agent.resumesAt ?? 0, Date.now() + restMs) };
  else if (agent.quota && modelName(model) in setAside) delete setAside[modelName(model)];
  else return;
  writeStored(homePaths().setAside, { routes: setAside });
}

export function canFailOver(models: BackendModel[]): boolean {
  const setAside = models.length > 0 ? readSetAside() : {};
  return models.some((model) => !(modelName(model) in setAside));
}

/** The spec on the next available model after its own, if its own is set aside and there is one. */
export function failOver(spec: AgentSpec, models: BackendModel[]): AgentSpec | undefined {
  const setAside = models.length > 0 ? readSetAside() : {};
  const trouble = setAside[modelName(spec)];
  const after = models.findIndex((model) => modelName(model) === modelName(spec)) + 1;
  const fits = (model: BackendModel): boolean =>
    !(modelName(model) in setAside) && model.backend.kind === spec.backend.kind;
  const next = trouble && [...models.slice(after), ...models.slice(0, after)].find(fits);
  return (
    next && { ...spec, ...next, notice: `${modelName(spec)} ${trouble.why}, so this agent runs on ${modelName(next)}.` }
  );
}
