import { confiningPrefix } from './bubblewrap.ts';
import type { Description, Method, Sandbox } from './description.ts';

export async function startSandbox(method: Method, description: Description): Promise<Sandbox> {
  if (method.kind === 'sealed') return (await import('./sealed.ts')).startSealed(method, description);
  if (method.kind === 'seatbelt') return (await import('./seatbelt.ts')).startSeatbelt(description);
  const { env, checkouts, hide } = description;
  return {
    kind: method.kind,
    env,
    wrap(argv, { cwd, masks, ...more }) {
      if (method.kind === 'none') return argv;
      const readable = [...description.readable, ...(more.readable ?? [])];
      const writable = [...description.writable, ...(more.writable ?? [])];
      const mounts = { protect: checkouts, hide, readable, writable, masks };
      return [...confiningPrefix(method.bubblewrap, mounts, cwd, env), ...argv];
    },
    forwardIn: async () => {},
    forwardOut: async (port) => port,
    refused: () => [],
    missed: () => [],
    close: async () => {},
  };
}
