// Drives one ACP session directly, and records what comes out of it. The real suite uses this too.
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { LoginGuard } from '../../lib/backends/acp/login-guard.ts';
import { startAcp } from '../../lib/backends/acp/start.ts';
import type { AcpBackend } from '../../lib/backends/resolve.ts';
import type { BackendEvent, Launch, SessionListener } from '../../lib/backends/session.ts';
import type { PermissionRequest } from '../../lib/permissions/request.ts';
import { remove } from '../../lib/util/files.ts';

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mu-backend-')));
  onTestFinished(() => remove(folder));
  return folder;
}

export interface ProbeOptions extends Partial<Launch> {
  /** By default everything is allowed. */
  answer?: SessionListener['onPermission'];
  patienceMs?: number;
}

export async function startProbe(backend: AcpBackend, { answer, patienceMs, ...overrides }: ProbeOptions = {}) {
  const folder = temporaryFolder();
  const launch: Launch = {
    cwd: join(folder, 'work'),
    scratch: join(folder, 'scratch'),
    env: { PATH: '/usr/bin:/bin' },
    role: { prompt: '', tools: ['read', 'search', 'edit', 'shell'], readOnly: false },
    model: null,
    preferredModel: null,
    thinking: null,
    permissions: 'auto',
    trusted: false,
    confined: false,
    additionalDirectories: [],
    mcpServers: [],
    wrap: (argv) => argv,
    ...overrides,
  };
  for (const path of [launch.cwd, launch.scratch]) mkdirSync(path, { recursive: true });
  const events: BackendEvent[] = [];
  const requests: PermissionRequest[] = [];
  const changes = new EventEmitter();
  const listener: SessionListener = {
    onEvent: (event) => void changes.emit('change', events.push(event)),
    async onPermission(request, signal) {
      changes.emit('change', requests.push(request));
      return answer?.(request, signal) ?? { allow: true };
    },
  };
  const agent = await startAcp(backend, launch, listener, new LoginGuard(backend, launch.env), patienceMs);
  onTestFinished(() => agent.kill());
  const ofType = <Type extends BackendEvent['type']>(type: Type) =>
    events.filter((event): event is Extract<BackendEvent, { type: Type }> => event.type === type);
  return {
    agent,
    launch,
    requests,
    ofType,
    said: () => ofType('text').reduce((all, { text }) => all + text, ''),
    async until(holds: () => unknown): Promise<void> {
      while (!holds()) await once(changes, 'change');
    },
  };
}

export async function openProbe(backend: AcpBackend, options?: ProbeOptions) {
  const probe = await startProbe(backend, options);
  return { ...probe, session: await probe.agent.open() };
}
