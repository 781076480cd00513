import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Behaviour, presetOf } from '../preset.ts';
import type { AcpBackend } from '../resolve.ts';
import type { Launch } from '../session.ts';
import { type Child, spawnChild } from './child.ts';
import { keepLogin } from './logins.ts';
import { askWarmUps, freePort } from './own-api.ts';
import { type Plan, prepare } from './plan.ts';
import { stamp } from './stamps.ts';

/** An agent's process, and what it was started with. */
export interface AgentProcess {
  readonly name: string;
  readonly behaviour: Behaviour;
  readonly child: Child;
  readonly launch: Launch;
  /** As the files are now. */
  plan(): Plan;
  readonly api: Plan['api'];
  /** For a spare: has the backend do now what it would put off until the first prompt. It asks no model. */
  warmUp(): Promise<void>;
  /** Gives a spare the role, model and thinking level of its task. False if a new process would behave otherwise. */
  retask(launch: Launch): boolean;
}

/** Nothing that it learns here depends on the files in `given.cwd`. */
export async function spawnAgent(backend: AcpBackend, given: Launch): Promise<AgentProcess> {
  const { name } = backend;
  const preset = presetOf(name);
  const behaviour: Behaviour = preset ?? {};
  let launch = { ...given, env: { ...given.env, ...backend.env } };
  const own = { port: behaviour.layers?.some(({ api }) => api) ? await freePort() : undefined, secret: randomUUID() };
  const plan = (): Plan => prepare(name, behaviour, launch, own);
  const unchanged = [stamp(behaviour.keeps?.fromStart ?? [], launch)];
  const { args, env, api, startsAnew } = plan();
  // The known agents take their directory from the session, and would cache the settings of the one they start in.
  const elsewhere = preset ? ['/bin/sh', '-c', 'cd "$0" && exec "$@"', launch.scratch] : [];
  const child = spawnChild(launch.wrap([...elsewhere, ...backend.argv, ...args]), launch.cwd, env);
  if (behaviour.home) keepLogin(behaviour.home, launch, child.exited);
  return {
    name,
    behaviour,
    child,
    api,
    plan,
    get launch() {
      return launch;
    },
    async warmUp() {
      unchanged.push(stamp(behaviour.keeps?.fromWarmUp ?? [], launch));
      const { api, refusal } = plan();
      if (api && !refusal && !startsAnew) await askWarmUps(api);
    },
    retask(wanted) {
      launch = { ...wanted, env: launch.env };
      const now = plan();
      return !startsAnew && isDeepStrictEqual([now.args, now.env], [args, env]) && unchanged.every((is) => is());
    },
  };
}
