import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import manifest from '../../../package.json' with { type: 'json' };
import { callingAgent } from '../../api/caller.ts';
import { ChatClient } from '../../api/chat.ts';
import { loadConfig } from '../../config/config.ts';
import { serverName, subagentServer } from '../../mcp/subagent-tools.ts';
import { home } from '../../store/paths.ts';
import { openPanes } from '../../tui/tmux/panes.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type StartFlags, startOptions } from './start.ts';

function withoutTools(): McpServer {
  const server = new McpServer({ name: serverName, version: manifest.version });
  // A server answers `tools/list` only once it has had a tool.
  server.registerTool('none', {}, () => ({ content: [] })).remove();
  return server;
}

/** One connection is one session. Its end ends the agents that still work for it; their edits are kept. */
export async function mcp(_: string[], flags: StartFlags): Promise<void> {
  // Nobody is at this terminal, but a question can wait for `mu approve`.
  const options = { ...(await startOptions(flags)), attended: true };
  const model = options.subagentModel ?? loadConfig(home(), projectRoot(options.cwd)).subagents.model;
  let session: Promise<ChatClient> | undefined;
  const run = async (): Promise<string> => {
    session ??= ChatClient.start(options, { title: 'mu mcp', hasPrimary: false });
    return session.then(
      (client) => client.run,
      (error: unknown) => {
        session = undefined;
        throw error;
      },
    );
  };
  // A sub-agent's backend may have this server in the user's own settings.
  const offersTools = model !== 'disabled' && !callingAgent();
  const onStart = flags.panes === false ? undefined : openPanes;
  const server = offersTools ? subagentServer({ run, pushed: false, onStart }) : withoutTools();
  // The session starts early so that a spare is warm for the first call, which reports any error.
  if (offersTools) server.server.oninitialized = () => void run().catch(() => {});
  await server.connect(new StdioServerTransport());
  await new Promise((resolve) => {
    process.stdin.once('end', resolve);
    process.once('SIGINT', resolve).once('SIGTERM', resolve);
  });
  await (await session?.catch(() => undefined))?.quit();
  await server.close();
  process.exit();
}
