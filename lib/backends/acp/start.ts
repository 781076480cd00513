import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { client } from '@agentclientprotocol/sdk';
import { messageOf } from '../../os/errors.ts';
import { within } from '../../os/timer.ts';
import { type Behaviour, presetOf } from '../preset.ts';
import type { AcpBackend } from '../resolve.ts';
import { BackendError, type BackendEvent, type Launch, type Session, type SessionListener } from '../session.ts';
import { type Child, spawnChild } from './child.ts';
import { failureOf, reportedFailure } from './failures.ts';
import { greeting, outdatedNotice, requireProtocol, versionOf } from './handshake.ts';
import { keepLogin } from './logins.ts';
import { Memory } from './memory.ts';
import { openSession } from './open-session.ts';
import { askWarmUps, followFeed, freePort } from './own-api.ts';
import { type Plan, prepare } from './plan.ts';
import { stamp } from './stamps.ts';
import { valueAt } from './template.ts';
import { ToolCalls } from './tool-calls.ts';
import { dismissed, type Line, Turn } from './turn.ts';
import { UpdateReader } from './update-reader.ts';

export interface AcpProcess extends Pick<Child, 'close' | 'kill' | 'exited'> {
  /** The agent's name and version, where it gives them. */
  readonly version: string | null;
  /** For a spare: has the backend do now what it would put off until the first prompt. It asks no model. */
  warmUp(): Promise<void>;
  /** Gives a spare the role, model and thinking level of its task. False if a new process would behave otherwise. */
  retask(launch: Launch): boolean;
  /** Call it once, when the files are final. A failure ends the process. `earlier` is a session to reopen. */
  open(earlier?: string | null): Promise<Session>;
}

const maxStarts = 3;

type Starting = Pick<Line, 'name' | 'child' | 'updates'> & { patienceMs: number };

/** Runs a step of the start. Whatever goes wrong, the process is ended and the error is a BackendError. */
async function startStep<T>({ name, child, updates, patienceMs }: Starting, step: Promise<T>): Promise<T> {
  try {
    const result = await within(patienceMs, step);
    if (result) return result;
    const next = 'run it by hand to see what it is waiting for';
    throw new BackendError('stalled', `${name} did not answer within ${patienceMs / 1000} s; ${next}.`);
  } catch (error) {
    const { reason, detail } = updates.lastError
      ? reportedFailure(name, updates.lastError)
      : await failureOf(name, error, child);
    await child.kill();
    throw new BackendError(reason, detail);
  }
}

/** Starts the agent's process. Nothing that it learns here depends on the files in `launch.cwd`. */
export async function startAcp(...args: Parameters<typeof startOnce>): Promise<AcpProcess> {
  const collision = presetOf(args[0].name)?.startCollision;
  for (let attempt = 1; ; attempt++) {
    try {
      return await startOnce(...args);
    } catch (error) {
      if (!collision || attempt === maxStarts || !new RegExp(collision).test(messageOf(error))) throw error;
    }
  }
}

async function startOnce(
  backend: AcpBackend,
  given: Launch,
  listener: SessionListener,
  patienceMs = 120_000,
): Promise<AcpProcess> {
  const { name } = backend;
  const preset = presetOf(name);
  const behaviour: Behaviour = preset ?? {};
  let launch = { ...given, env: { ...given.env, ...backend.env } };
  const memory = new Memory(behaviour.cancelErases);
  const tools = new ToolCalls(behaviour, launch);
  let turn: Turn | undefined;
  /** Loading a session repeats its updates. */
  let replaying = false;
  const emit = (event: BackendEvent): void => {
    memory.observe(event);
    turn?.observe(event);
    listener.onEvent(event);
  };
  const updates = new UpdateReader(behaviour, tools, emit);
  const ask: Line['ask'] = async (request, signal) =>
    launch.mcpServers.some((server) => server.name === request.mcp?.server)
      ? { allow: true }
      : listener.onPermission(request, signal);

  const own = { port: behaviour.layers?.some(({ api }) => api) ? await freePort() : undefined, secret: randomUUID() };
  const plan = (): Plan => prepare(name, behaviour, launch, own);
  const unchanged = [stamp(behaviour.keeps?.fromStart ?? [], launch)];
  const { args, env, api, startsAnew } = plan();
  // The known agents take their directory from the session, and would cache the settings of the one they start in.
  const elsewhere = preset ? ['/bin/sh', '-c', 'cd "$0" && exec "$@"', launch.scratch] : [];
  const argv = launch.wrap([...elsewhere, ...backend.argv, ...args]);
  const child = spawnChild(argv, launch.cwd, env, (raw) => updates.intercept(raw));
  if (behaviour.home) keepLogin(behaviour.home, launch, child.exited);
  const { agent } = client({ name: 'mu' })
    .onNotification('session/update', ({ params }) => void (replaying || updates.update(params.update)))
    .onRequest(
      'session/request_permission',
      ({ params, signal }) => turn?.answer(tools.toRequest(params.toolCall), params.options, signal) ?? dismissed,
    )
    .connect(child.stream);
  const starting = { name, child, updates, patienceMs };
  const initializing = agent.request('initialize', greeting).then((reply) => requireProtocol(name, reply));
  const hello = await startStep(starting, initializing);
  if (api) followFeed(api, (event) => updates.intercept({ event }));
  const { close, kill, exited } = child;

  async function warmUp(): Promise<void> {
    unchanged.push(stamp(behaviour.keeps?.fromWarmUp ?? [], launch));
    const { api, refusal } = plan();
    if (api && !refusal && !startsAnew) await askWarmUps(api);
  }

  function retask(wanted: Launch): boolean {
    launch = { ...wanted, env: launch.env };
    const now = plan();
    return !startsAnew && isDeepStrictEqual([now.args, now.env], [args, env]) && unchanged.every((is) => is());
  }

  async function open(earlier?: string | null): Promise<Session> {
    replaying = Boolean(earlier);
    const notice = (text: string): void => emit({ type: 'notice', text });
    const outdated = outdatedNotice(name, hello);
    if (outdated) notice(outdated);
    const opening = async () => openSession({ name, behaviour, launch, plan: plan(), agent, hello, notice }, earlier);
    const { sessionId, resumed, model, thinking } = await startStep(starting, opening());
    const steering = behaviour.steering ?? (valueAt(hello, '_meta.steering.supported') ? 'extension' : undefined);
    if (!preset && launch.role.prompt) memory.owe(launch.role.prompt);
    return {
      id: sessionId,
      resumed,
      model,
      thinking,
      prompt(text, onTaken) {
        replaying = false;
        turn = new Turn({ ...behaviour, name, sessionId, steering, agent, child, updates, memory, ask });
        return turn.run(text, onTaken);
      },
      steer: async (text) => turn?.steer(text) ?? false,
      cancel: () => turn?.cancel(),
      close,
      exited,
    };
  }

  return { version: versionOf(name, hello), warmUp, retask, open, close, kill, exited };
}
