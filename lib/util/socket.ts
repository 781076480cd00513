import { once } from 'node:events';
import { connect, type Server, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { hasCode } from './errors.ts';
import { cwdOrRoot } from './files.ts';

/** A socket's path may have about 104 bytes and its folder may be longer. Node binds and connects synchronously. */
function fromFolderOf<T>(path: string, use: (name: string) => T): T {
  if (Buffer.byteLength(path) < 100) return use(path);
  const previous = cwdOrRoot();
  process.chdir(dirname(path));
  try {
    return use(`./${basename(path)}`);
  } finally {
    process.chdir(previous);
  }
}

export async function listenAt(server: Server, path: string): Promise<void> {
  fromFolderOf(path, (name) => server.listen({ path: name, backlog: 1024 }));
  await once(server, 'listening');
}

/** Gives `undefined` when nobody listens there. */
export async function connectTo(path: string): Promise<Socket | undefined> {
  try {
    const socket = fromFolderOf(path, (name) => connect({ path: name }));
    await once(socket, 'connect');
    // A reset is followed by `close`, which is what callers listen for.
    return socket.on('error', () => {});
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET')) return undefined;
    throw error;
  }
}

export function whenClosed(socket: Socket): Promise<void> {
  return new Promise((resolve) => (socket.closed ? resolve() : socket.once('close', () => resolve())));
}
