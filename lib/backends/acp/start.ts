import { messageOf } from '../../util/errors.ts';
import type { AcpBackend } from '../resolve.ts';
import type { Launch, SessionListener } from '../session.ts';
import type { AcpProcess } from './connect.ts';
import { spawnAgent } from './process.ts';

const maxStarts = 3;

/** Starts an agent and greets it. */
export async function startAcp(
  backend: AcpBackend,
  launch: Launch,
  listener: SessionListener,
  patienceMs = 120_000,
): Promise<AcpProcess> {
  for (let attempt = 1; ; attempt++) {
    const started = await spawnAgent(backend, launch);
    // The protocol's library takes 50 ms to load, which the agent can use.
    const { connect } = await import('./connect.ts');
    try {
      return await connect(started, listener, patienceMs);
    } catch (error) {
      const collision = started.behaviour.startCollision;
      if (!collision || attempt === maxStarts || !new RegExp(collision).test(messageOf(error))) throw error;
    }
  }
}
