// A throwaway home, checkout and MU_HOME, and sandboxes over them.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { removeSandboxFolder } from '../../../lib/sandbox/layers.ts';
import { startSandbox } from '../../../lib/sandbox/start.ts';
import { findSealing } from '../../../lib/sandbox/trial.ts';
import { cleanPath } from '../../support/clean-path.js';

export function newFolder(parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, 'mu-sandbox-test-')));
  onTestFinished(() => removeSandboxFolder(folder));
  return folder;
}

export function write(folder, files) {
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Listens on a free port of loopback, or on the Unix socket `path`. */
export async function serve(handler: any = (_, response) => response.end('decoy'), path?) {
  const server = createServer(handler).listen(path ? { path } : { port: 0, host: '127.0.0.1' });
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { port: (server.address() as any).port });
}

let sealing: any;

/** MU_HOME and the checkout lie in the home, which lies in the temporary folder. */
export function world(files = {}) {
  const top = newFolder();
  const home = join(top, 'home');
  const [checkout, hide] = [join(home, 'project'), join(home, '.mu')];
  const work = join(hide, 'work');
  write(home, { 'project/.gitignore': '.env*\n', '.mu/work/file': '', ...files });
  const env: Record<string, string> = { HOME: home, PATH: cleanPath() };
  execFileSync('git', ['init', '-q', checkout], { env });
  let count = 0;
  const describe = (more: any = {}) => ({
    ...{ folder: join(hide, `sandbox-${count++}`), checkouts: [checkout], hide, readable: [], writable: [work] },
    ...more,
    env: { ...env, ...more.env },
  });
  async function method() {
    sealing ??= await findSealing(env, hide);
    if (!sealing.method) throw new Error(`These tests need a seal, but ${sealing.problem}.`);
    return sealing.method;
  }
  async function start(more = {}, given?) {
    const sandbox = await startSandbox(given ?? (await method()), describe(more));
    onTestFinished(() => sandbox.close());
    function spawn(script, options = {}) {
      const [program, ...args] = sandbox.wrap(['sh', '-c', script], { cwd: work, ...options });
      const child = execa(program, args, { env: sandbox.env, extendEnv: false, reject: false, all: true });
      onTestFinished(() => void child.kill('SIGKILL'));
      return child;
    }
    return { ...sandbox, spawn, run: async (script, options?) => (await spawn(script, options)).all };
  }
  return { top, home, checkout, hide, work, env, describe, method, start };
}
