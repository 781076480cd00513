// The process that serves mu's tools to one agent. It prints where it listens, and ends when its stdin does.

import { serveHttp } from '../util/mcp-http.ts';
import { bridge } from './bridge.ts';
import { reviewServer, reviewServerName } from './review-tools.ts';
import { serverName, subagentServer } from './subagent-tools.ts';

/** By the name in an agent's spec. */
const toolSets = {
  subagents: { name: serverName, create: (run: string) => subagentServer({ run: async () => run, pushed: true }) },
  review: { name: reviewServerName, create: reviewServer },
};

async function main(set: string, run: string): Promise<void> {
  process.stdin.on('end', () => process.exit(0));
  if (set === 'bridge') return bridge(process.env.MU_TOOLS_URL ?? '', process.env.MU_TOOLS_TOKEN ?? '');
  const { name, create } = toolSets[set as keyof typeof toolSets];
  process.stdin.resume();
  console.log(JSON.stringify({ name, ...(await serveHttp(() => create(run))) }));
}

void main(process.argv[2] ?? '', process.argv[3] ?? '');
