import type { RunnerMethods } from '../agent/runner.ts';
import type { Entry } from '../agent/take-over.ts';
import type { TakenOver } from '../store/agent.ts';
import { type AgentRef, runnerPaths } from '../store/paths.ts';
import { Channel, ChannelClosed } from '../util/channel.ts';
import { dayMs } from '../util/duration.ts';
import { currentEnvironment } from '../util/environment.ts';
import { connectTo } from '../util/socket.ts';
import { ask, ensureRecovered } from './supervisor.ts';

export const stopToOpen = ({ run, id }: AgentRef): Promise<void> => ask('stopToOpen', { run, id });

/** Has the agent for as long as `use` runs, or this process lives. Resolves once the edits are saved. */
export async function withTakenOver<T>(
  { run, id }: AgentRef,
  by: TakenOver,
  command: string[],
  use: (entry: Entry) => Promise<T>,
): Promise<T> {
  const name = await ask('takeOver', { agent: { run, id }, by, env: currentEnvironment() });
  const socket = await connectTo(runnerPaths(name).socket);
  if (!socket) throw new ChannelClosed();
  const runner = new Channel<RunnerMethods>(socket);
  try {
    // An install or setup command may take long.
    return await use(await runner.call('enter', command, dayMs));
  } finally {
    runner.notify('release', null);
    await runner.closed;
    await ensureRecovered();
  }
}
