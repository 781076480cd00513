// Sealing on macOS, which has neither mounts nor a loopback of its own to give: Seatbelt can only allow and deny.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import type { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import system from '../../config/sandbox/system.json' with { type: 'json' };
import manifest from '../../package.json' with { type: 'json' };
import { MuError } from '../util/errors.ts';
import { packageRoot } from '../util/package-root.ts';
import { shellQuote } from '../util/plain.ts';
import type { Description, Sandbox } from './description.ts';
import { HostRules } from './hosts.ts';
import { removeSandboxFolder } from './layers.ts';
import { listMissed } from './missed.ts';
import { allowedPaths, realPath } from './paths.ts';
import { Network, withProxy } from './proxy.ts';
import { findSecrets } from './secrets.ts';

const library = '@anthropic-ai/sandbox-runtime';

/** The library's manager has one set of rules for a process and its own proxy, so only its profile writer is used. */
function loadProfileWriter(): typeof wrapCommandWithSandboxMacOS {
  try {
    const load = createRequire(join(packageRoot, 'package.json'));
    return load(`${library}/dist/sandbox/macos-sandbox-utils.js`).wrapCommandWithSandboxMacOS;
  } catch {
    const install = `npm install -g ${library}@${manifest.peerDependencies[library]}`;
    throw new MuError('failure', `${library} is not installed beside mu; run \`${install}\``);
  }
}

export async function startSeatbelt(description: Description): Promise<Sandbox> {
  const { checkouts, hide, frozen = [], logins = [] } = description;
  const writeProfile = loadProfileWriter();
  const folder = realPath(description.folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const secrets = await findSecrets(description);
  const rules = new HostRules(description);
  const network = new Network(rules);
  const proxy = createServer().listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  network.serveProxy(proxy);
  const { port } = proxy.address() as AddressInfo;
  const caches = Object.fromEntries(system.cacheVariables.map((name) => [name, join(folder, name)]));
  // A login is the user's own file here, under the backend's own locks.
  const shared = logins.flatMap(({ file, locks = [] }) => [file, ...locks]).map(realPath);
  const hidden = [...secrets.hidden, ...secrets.rewritten.keys()].filter((path) => !shared.includes(path));
  return {
    kind: 'sealed',
    env: { ...withProxy(secrets.env, port), ...caches },
    wrap(argv, { cwd, readable = [], writable = [], moved = [], masks = [] }) {
      const [masked, unmoved] = [masks.map(({ path }) => path), moved.map(({ path }) => path)];
      const granted = [folder, ...allowedPaths('write', description), ...shared];
      const open = [...description.writable, ...writable, ...unmoved, ...granted].map(realPath);
      const command = writeProfile({
        command: `cd ${shellQuote(cwd)} && exec ${['env', `TMPDIR=${folder}`, ...argv].map(shellQuote).join(' ')}`,
        binShell: '/bin/sh',
        needsNetworkRestriction: true,
        allowLocalPorts: [port, ...rules.ports],
        allowUnixSockets: [folder],
        allowPty: true,
        allowGitConfig: true,
        readConfig: {
          denyOnly: [],
          literalDenyOnly: [hide, ...hidden, ...masked].map(realPath),
          literalAllowWithinDeny: [...open, ...description.readable, ...readable, ...secrets.lifted]
            .map(realPath)
            .concat(description.moved?.flatMap(({ source, path }) => [source, path]) ?? []),
        },
        writeConfig: {
          // The drafts of a login that is saved by rename.
          allowOnly: ['/dev/null', '/dev/tty', ...logins.map(({ file }) => `${realPath(file)}.*`)],
          literalAllowOnly: open,
          denyWithinAllow: [],
          literalDenyWithinAllow: [...checkouts, ...frozen, ...hidden, ...masked]
            .map(realPath)
            .filter((path) => !open.some((inner) => `${inner}/`.startsWith(`${path}/`))),
        },
      });
      return ['/bin/sh', '-c', `exec ${command}`];
    },
    forwardIn: async (inward) => void rules.ports.add(inward),
    async forwardOut() {
      throw new MuError('usage', 'A sealed agent cannot run a server on macOS; use --confinement open.');
    },
    isCurrent: () => true,
    refused: () => [...rules.refused.values()],
    missed: (output) => listMissed(description.env, secrets.withheld, rules.ports, output),
    async close() {
      network.close();
      await removeSandboxFolder(folder);
    },
  };
}
