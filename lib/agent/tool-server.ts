import { BackendError, type McpServer } from '../backends/session.ts';
import { daemonArguments } from '../store/daemons.ts';
import { home } from '../store/paths.ts';
import type { Environment } from '../util/environment.ts';
import { within } from '../util/timer.ts';

const program = [process.execPath, ...daemonArguments('tools')];
export const bridgeCommand = [...program, 'bridge'];

/** Serves mu's tools to this runner's agent, from a process outside its confinement that ends when the runner does. */
export async function startToolServer(set: string, run: string, cwd: string, env: Environment): Promise<McpServer> {
  const { execa } = await import('execa');
  const [node = '', ...args] = program;
  const options = { cwd, env: { ...env, MU_HOME: home() }, extendEnv: false, buffer: false, reject: false } as const;
  const server = execa(node, [...args, set, run], { ...options, stderr: 'inherit' });
  const { value } = (await within(30_000, server.iterable({ binary: false })[Symbol.asyncIterator]().next())) ?? {};
  if (!value) throw new BackendError('crashed', "mu's tool server did not start; see the supervisor's log.");
  return { ...(JSON.parse(value) as { name: string; url: string; token: string }), stdio: bridgeCommand };
}
