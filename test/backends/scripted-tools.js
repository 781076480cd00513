// The work behind the steps of test/support/scripted-agent.js.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, watch } from 'node:fs';
import { dirname, resolve } from 'node:path';

export const textOf = (blocks) => blocks.map((block) => block.text ?? '').join('\n');

export async function shell(command, cwd, signal) {
  const child = spawn('sh', ['-c', command], { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  signal.addEventListener('abort', () => child.kill());
  let text = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (text += data));
  // Not `close`: a process left in the background keeps the pipes open.
  const [code] = await once(child, 'exit');
  await new Promise(setImmediate);
  return { text, failed: code !== 0 };
}

export async function appearanceOf(path) {
  while (!existsSync(path)) {
    let folder = dirname(path);
    while (!existsSync(folder)) folder = dirname(folder);
    const next = resolve(folder, path.slice(folder.length).split('/').find(Boolean));
    const watcher = watch(folder);
    if (!existsSync(next)) await once(watcher, 'change');
    watcher.close();
  }
}

export async function callMcp(servers, { mcp: name, arguments: input = {}, server: wanted }) {
  const server = servers.find((each) => !wanted || each.name === wanted);
  const load = (path) => import(`@modelcontextprotocol/sdk/client/${path}.js`);
  const pairs = (list) => Object.fromEntries(list.map((pair) => [pair.name, pair.value]));
  const transport = server.url
    ? new (await load('streamableHttp')).StreamableHTTPClientTransport(new URL(server.url), {
        requestInit: { headers: pairs(server.headers) },
      })
    : new (await load('stdio')).StdioClientTransport({ ...server, env: { ...process.env, ...pairs(server.env) } });
  const client = new (await load('index')).Client({ name: 'scripted-agent', version: '1' });
  await client.connect(transport);
  const result = await client.callTool({ name, arguments: input }).finally(() => client.close());
  return { text: `${textOf(result.content)}\n`, failed: result.isError };
}
