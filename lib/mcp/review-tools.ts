import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import manifest from '../../package.json' with { type: 'json' };
import { checkBrief } from '../api/control.ts';
import { ask } from '../api/supervisor.ts';
import { specialists } from '../workflows/review/prompts.ts';
import { reply } from './reply.ts';

export const reviewServerName = 'mu-review';

const description =
  'Starts one specialist on the change under review, in the background, and returns at once. Launch only those that you have a hypothesis for, each once. Then end your turn: their findings come to you when all have finished.';

const inputSchema = z.strictObject({
  name: z.enum(Object.keys(specialists)).describe("The specialist's role"),
  hypothesis: z.string().describe('What you suspect, where, and why'),
});

/** The one tool of an extended review's supervisor. */
export function reviewServer(run: string): McpServer {
  const server = new McpServer({ name: reviewServerName, version: manifest.version });
  server.registerTool('launch_reviewer', { description, inputSchema }, (input) =>
    reply(async () => {
      checkBrief(input.hypothesis, 'hypothesis');
      return ask('launchReviewer', { run, ...input });
    }),
  );
  return server;
}
