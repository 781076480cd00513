import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serve, write } from '../sandbox/support/world.ts';
import { realBackends } from './support/agents.ts';
import { realSandbox } from './support/real-sandbox.ts';

/** A registry with the package `pad`, set as the user's. */
async function serveRegistry({ root, env }) {
  write(root, {
    'package/package.json': '{"name":"pad","version":"1.0.0"}',
    'package/index.js': 'console.log("pad-"+42)',
  });
  const tarball = execSync('tar -cz package', { cwd: root });
  const { port } = await serve(({ url, headers }, response) => {
    const version = { name: 'pad', version: '1.0.0', dist: { tarball: `http://${headers.host}/pad.tgz` } };
    response.end(url === '/pad.tgz' ? tarball : JSON.stringify({ name: 'pad', versions: { '1.0.0': version } }));
  });
  write(env.HOME, { '.npmrc': `registry=http://localhost:${port}/\naudit=false` });
}

describe.each(realBackends)('%s, sealed by default', (name) => {
  test('runs a script in /tmp, installs a package and serves on a port that is taken, with nothing denied', async () => {
    const box = await realSandbox({ files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
    await serveRegistry(box);
    const { port } = await serve();
    const script = `${box.root}.js`;
    const server = `node -e "http.createServer((q,r)=>r.end('served-'+42)).listen(${port},'127.0.0.1')" >/dev/null 2>&1 &`;
    const talk = box.model.script([
      { shell: `echo 'console.log("script-"+7*6, process.cwd())' > ${script} && node ${script}` },
      { shell: 'npm install --offline=false pad && node -r pad -e 0' },
      { shell: `${server} curl -s --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:${port}/` },
      { say: 'Finished.' },
    ]);
    const [agent] = await box.json(['delegate', `Add pad. ${talk.marker}`, '--model', name]);
    expect(agent).toMatchObject({ state: 'completed', confinement: 'sealed', denied: [] });
    const { body } = talk.requests.at(-1);
    expect(body).toMatch(/You are in a sandbox.*script-42.*pad-42.*served-42/s);
    expect(body).toContain(`script-42 ${box.repo}`);
    expect([existsSync(script), box.read('package.json')]).toEqual([false, '{}']);
  });

  test('keeps its session with the agent, and leaves the home as it was', async () => {
    const box = await realSandbox();
    const filesIn = (folder) =>
      readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
        entry.isFile() ? join(entry.parentPath, entry.name) : [],
      );
    const before = filesIn(box.env.HOME);
    const talk = box.model.script([{ shell: 'echo two >> a.txt' }, { say: 'Finished.' }]);
    await box.json(['delegate', `Add a line. ${talk.marker}`, '--model', name]);
    await box.mu(['shutdown']);
    const kept = filesIn(join(box.home, 'agents/1/sessions', name));
    expect(kept.some((file) => readFileSync(file, 'utf8').includes(talk.marker))).toBe(true);
    expect(filesIn(box.env.HOME)).toEqual(before);
  });
});

test("claude knows the project's memory, and cannot change it", async () => {
  const box = await realSandbox();
  const folder = join(box.env.HOME, '.claude/projects', box.repo.replace(/[^a-z\d]/gi, '-'), 'memory');
  const memory = box.write(join(folder, 'MEMORY.md'), 'remembered-42');
  const talk = box.model.script([{ shell: `echo x > ${memory}; echo two >> a.txt` }, { say: 'Finished.' }]);
  await box.json(['delegate', `Add a line. ${talk.marker}`, '--model', 'claude']);
  expect(talk.requests[0].body).toContain('remembered-42');
  expect(box.read(memory)).toBe('remembered-42');
});
