// With `auto_failover`, a route that cannot serve is set aside until it has recovered.
import * as z from 'zod/mini';
import type { AgentRecord, AgentSpec, Route } from '../store/agent.ts';
import { readStored, writeStored } from '../store/format.ts';
import { homePaths } from '../store/paths.ts';
import { unlessDamaged } from '../util/files.ts';
import { number, text } from '../util/stored-fields.ts';

const lowestQuotaPercent = 5;
/** Where a backend does not say when its quota returns, or could not start, it is tried again after this long. */
const restMs = 5 * 60_000;

const storedSchema = z.object({ routes: z.record(text, z.object({ until: number, why: text })) });
type SetAside = z.infer<typeof storedSchema>['routes'];

const nameOf = ({ backend, model }: Pick<Route, 'backend' | 'model'>): string =>
  model ? `${backend.name}:${model}` : backend.name;

function readSetAside(): SetAside {
  const stored = unlessDamaged(() => readStored(homePaths().routes, storedSchema))?.routes ?? {};
  return Object.fromEntries(Object.entries(stored).filter(([, { until }]) => until > Date.now()));
}

function troubleOf({ reason, quota, unlaunchable }: AgentRecord): string | undefined {
  if (reason === 'quota') return 'is out of quota';
  if (reason === 'auth' || unlaunchable) return 'cannot start';
  return quota && quota.percentLeft <= lowestQuotaPercent ? `has ${quota.percentLeft}% of its quota left` : undefined;
}

/** Learns from an agent how its route stands. */
export function noteRoute(route: Route, agent: AgentRecord): void {
  const routes = readSetAside();
  const why = troubleOf(agent);
  if (why) routes[nameOf(route)] = { why, until: Date.parse(agent.quota?.resetsAt ?? '') || Date.now() + restMs };
  else if (agent.quota && nameOf(route) in routes) delete routes[nameOf(route)];
  else return;
  writeStored(homePaths().routes, { routes });
}

export function hasOpenRoute(routes: Route[]): boolean {
  const setAside = routes.length > 0 ? readSetAside() : {};
  return routes.some((route) => !(nameOf(route) in setAside));
}

/** The spec on the next open route after its own, if its own is set aside and there is one. */
export function failOver(spec: AgentSpec, routes: Route[]): AgentSpec | undefined {
  const setAside = routes.length > 0 ? readSetAside() : {};
  const trouble = setAside[nameOf(spec)];
  const after = routes.findIndex((route) => nameOf(route) === nameOf(spec)) + 1;
  const fits = (route: Route): boolean => !(nameOf(route) in setAside) && route.backend.kind === spec.backend.kind;
  const next = trouble && [...routes.slice(after), ...routes.slice(0, after)].find(fits);
  return next && { ...spec, ...next, notice: `${nameOf(spec)} ${trouble.why}, so this agent runs on ${nameOf(next)}.` };
}
