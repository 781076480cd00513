import type { AcpProcess } from '../backends/acp/start.ts';
import type { Size } from '../backends/pty/screen.ts';
import type { Session, SessionListener } from '../backends/session.ts';
import { endTree, listTree, type Member, signalAll } from '../os/process-tree.ts';
import type { AgentRecord } from '../store/agent.ts';
import { agentPaths } from '../store/paths.ts';
import { findChromium } from './browser-program.ts';
import type { Mask } from './confinement.ts';
import { prepareMasks } from './masks.ts';
import type { Recipe } from './recipe.ts';
import { startToolServer } from './tool-server.ts';
import type { Workplace } from './workplace.ts';

const deaf: SessionListener = {
  onEvent: () => {},
  onPermission: async () => ({ allow: false, why: 'There is no task yet.' }),
};

// A runner needs only some of these, and each takes megabytes.
const loadAcp = () => import('../backends/acp/start.ts');
const loadPty = () => import('../backends/pty/command-session.ts');
const loadBrowser = () => import('./browser-endpoint.ts');

export const loadBackend = ({ backend }: Recipe): Promise<unknown> => (backend.kind === 'acp' ? loadAcp() : loadPty());

/** The processes of one agent: its backend, and whatever that starts. */
export class BackendProcess {
  readonly place: Workplace;
  #listener = deaf;
  #acp: Promise<AcpProcess> | undefined;
  #own = new Set<number>();

  constructor(place: Workplace) {
    this.place = place;
  }

  /** Starts an ACP backend without opening its session, which is when it looks at the files. */
  warm(masks: Mask[] = []): Promise<AcpProcess> | undefined {
    const { backend, role, tools, cwd, env } = this.place.recipe;
    if (backend.kind !== 'acp' || this.#acp) return this.#acp;
    const listener: SessionListener = {
      onEvent: (event) => this.#listener.onEvent(event),
      onPermission: (request, signal) => this.#listener.onPermission(request, signal),
    };
    const chromium = role.tools.includes('browser') && findChromium(env);
    const servers = Promise.all([
      ...(tools ? [startToolServer(tools.set, tools.run, cwd, env)] : []),
      ...(chromium
        ? [loadBrowser().then(({ serveBrowser }) => serveBrowser(this.place, chromium, listener.onPermission))]
        : []),
    ]);
    this.#acp = Promise.all([servers, loadAcp()]).then(([mcpServers, { startAcp }]) =>
      startAcp(backend, this.place.launch(mcpServers, masks), listener),
    );
    // Whoever opens it gets the error.
    this.#acp.catch(() => {});
    return this.#acp;
  }

  async open(agent: AgentRecord, listener: SessionListener, size: Size): Promise<Session> {
    this.#listener = listener;
    const { place } = this;
    const { backend } = place.recipe;
    if (backend.kind === 'exec') {
      const { CommandSession } = await loadPty();
      const { brief, ownReport } = agentPaths(agent);
      const ids = { MU_BRIEF: brief, MU_REPORT: ownReport, MU_AGENT: String(agent.id), MU_RUN: agent.run };
      const env = { ...place.env, ...backend.env, ...ids };
      const wrap = (argv: string[]): string[] => place.wrap(argv, agent);
      const terminate = (): void => signalAll(listTree(place.runner), 'SIGTERM');
      return new CommandSession(backend.command, { cwd: place.cwd, env, wrap, size, terminate }, listener);
    }
    const masks = await prepareMasks(place);
    if (masks.length > 0) {
      // A process that started before the files were final has no mounts over them.
      await this.#acp?.then((acp) => acp.kill()).catch(() => {});
      this.#acp = undefined;
    }
    const session = await (await (this.warm(masks) as Promise<AcpProcess>)).open(agent.session);
    this.#own = new Set(listTree(place.runner).map(({ pid }) => pid));
    return session;
  }

  /** Ends what the agent has left running, but not the backend itself. */
  endLeftovers(): Promise<void> {
    const { backend } = this.place.recipe;
    const helpers = backend.kind === 'acp' ? backend.keepProcesses.map((pattern) => new RegExp(pattern)) : [];
    const isOwn = ({ pid, command }: Member): boolean => this.#own.has(pid) || helpers.some((one) => one.test(command));
    return endTree(this.place.runner, isOwn);
  }

  endAll(): Promise<void> {
    this.#acp?.then((acp) => acp.close()).catch(() => {});
    return endTree(this.place.runner);
  }
}
