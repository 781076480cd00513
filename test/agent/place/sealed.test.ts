import { chownSync, existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newFolder, serve, write } from '../../sandbox/support/world.ts';
import { doing, runCommand, sandbox, scripted } from '../../support/sandbox.ts';
import { whatWasWarm, whenSpares } from '../../support/spares.ts';

const files = { 'a.txt': 'one\n', '.gitignore': '.env*\n*.log\nnode_modules\n' };

/** The scripted agent states its needs, so `auto` seals it. */
const sealedBox = ({ allow = [], env = {}, backendEnv = {}, config = {}, ...more }: any = {}) =>
  sandbox({
    config: { backends: { scripted: { ...scripted(), allow, env: backendEnv } }, ...config },
    files,
    env: { SCRIPTED_LOG: '', ...env },
    ...more,
  });
const delegate = async (box, steps, ...flags) => (await box.json(['delegate', doing(...steps), ...flags]))[0];
const runSealed = (box, command, ...flags) => runCommand(box, command, '--confinement', 'sealed', ...flags);
const checkOutput = async (box) => (await box.whenAgent(1, 'completed')).check.output;

describe('who is sealed', { tags: ['system'] }, () => {
  test.each([
    ['sealed', []],
    ['open', ['--exec', 'true']],
    ['sealed', ['--exec', 'true', '--confinement', 'sealed']],
    ['open', ['--isolation', 'shared']],
    ['open', ['--confinement', 'open']],
    ['none', ['--confinement', 'off']],
  ])('it is %s with %j, and is told so only if sealed', async (confinement, flags) => {
    const agent = await delegate(sealedBox(), [{ sayPrompt: true }], ...flags);
    expect(agent.confinement).toBe(confinement);
    if (!flags.includes('--exec')) expect(agent.report.includes('You are in a sandbox')).toBe(confinement === 'sealed');
  });

  test('where the machine cannot seal, `auto` goes on and `sealed` is refused', async () => {
    const box = sealedBox({ without: ['nsenter'] });
    expect(await delegate(box, [{ say: 'Done.' }])).toMatchObject({ confinement: 'open' });
    const refused = await box.mu(['delegate', 'Fix it.', '--confinement', 'sealed']);
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('util-linux is not installed') });
    expect((await box.mu(['doctor'])).stdout).toContain('fix: sudo apt install util-linux');
  });
});

describe('the same path', { tags: ['system'] }, () => {
  test("an agent and its check have their files at the checkout's path, with its history and its siblings", async () => {
    const box = sealedBox();
    box.write('../lib/index.js', 'sibling');
    const look = `pwd; cat ${box.repo}/a.txt ../lib/index.js; git log --format=%s; git status --short`;
    const agent = await runSealed(box, `echo two > ${box.repo}/a.txt; ${look}`, '--check', look);
    const seen = `${box.repo}\ntwo\nsiblingStart\n M a.txt`;
    expect([agent.report, await checkOutput(box), box.read('a.txt')]).toEqual([seen, seen, 'one\n']);
  });

  test('its edits by absolute path are in its patch, and an ignored one is kept', async () => {
    const box = sealedBox();
    const steps = ['a.txt', 'notes.log'].map((name) => ({ write: join(box.repo, name), content: 'new\n' }));
    const agent = await delegate(box, steps);
    expect(agent).toMatchObject({ denied: [], patch: { files: [{ path: 'a.txt' }] } });
    expect(box.read(join(box.home, 'agents/1/ignored/notes.log'))).toBe('new\n');
    expect((await box.whenAgent(1, 'completed')).touched).toEqual(['a.txt', 'notes.log']);
  });

  test('a copied dependency keeps its paths, also in a worktree that an open agent had', async () => {
    const box = sealedBox();
    box.write('node_modules/.bin/tool', `${box.repo}/a.txt`);
    expect((await runCommand(box, 'cat node_modules/.bin/tool')).report).toContain(box.home);
    await box.mu(['shutdown']);
    expect((await runSealed(box, 'cat node_modules/.bin/tool')).report).toBe(`${box.repo}/a.txt`);
  });

  test("an open agent's folder is named after the repository", async () => {
    expect(basename((await runCommand(sealedBox(), 'pwd')).report)).toMatch(/^repo-/);
  });

  test('a partial clone fetches what it lacks', async () => {
    const box = sealedBox();
    box.write('a.txt', 'two\n');
    box.git('commit', '-qam', 'Second');
    box.git('config', 'uploadpack.allowFilter', 'true');
    box.git('clone', '-q', '--filter=blob:none', `file://${box.repo}`, '../clone');
    const agent = await runSealed(box, 'git show HEAD~:a.txt 2>/dev/null', '--cwd', '../clone');
    expect(agent.report).toBe('one');
  });
});

describe('what it may reach', { tags: ['system'] }, () => {
  test('the ignored .env only if .worktreeinclude names it', async () => {
    const box = sealedBox();
    write(box.repo, { '.env': 'named ', '.env.local': 'unnamed', '.worktreeinclude': '.env\n' });
    expect((await runSealed(box, 'cat .env*')).report).toBe('named');
  });

  test('what --allow grants', async () => {
    const [box, { port }] = [sealedBox({ env: { MY_TOKEN: 'x1' } }), await serve((_, reply) => reply.end('x2'))];
    write(box.env.HOME, { '.aws/config': 'x3' });
    const grants = ['env MY_TOKEN', `connect localhost:${port}`, 'read ~/.aws', `write ${box.signals}`];
    const command = `echo $MY_TOKEN $(curl -s localhost:${port}) $(cat ~/.aws/config) > ${box.signals}/out`;
    await runSealed(box, command, ...grants.flatMap((grant) => ['--allow', grant]));
    expect(box.read(box.signalPath('out'))).toBe('x1 x2 x3\n');
  });

  test.runIf(process.getuid() === 0)("as root, a socket in another user's private folder stops nothing", async () => {
    const folder = newFolder('/opt');
    await serve(undefined, join(folder, 'socket'));
    chownSync(folder, 65534, 65534);
    const command = `curl -s --noproxy x --unix-socket ${folder}/socket http://x/ || echo refused`;
    expect((await runSealed(sealedBox(), command)).report).toBe('refused');
  });

  test('an ignored file of the checkout that --allow names', async () => {
    const box = sealedBox();
    expect((await runSealed(box, 'cat .env', '--allow', `read ${box.write('.env', 'granted')}`)).report).toBe(
      'granted',
    );
  });

  test("a check has nothing of the backend's login", async () => {
    const box = sealedBox({ allow: ['env A_KEY', 'read ~/login'], env: { A_KEY: 'x1' }, backendEnv: { B_KEY: 'x2' } });
    write(box.env.HOME, { login: 'x3' });
    box.write('test.sh', 'echo has $A_KEY $B_KEY $(cat ~/login 2>/dev/null)');
    const agent = await delegate(box, [{ run: 'sh test.sh' }], '--check', 'sh test.sh');
    expect([agent.report.trim(), await checkOutput(box)]).toEqual(['has x1 x2 x3', 'has']);
  });

  test("a check reaches the registry of the user's lock file, and not one that the agent wrote in", async () => {
    const proxy = await serve(({ headers }, reply) => reply.end(headers.host));
    const box = sealedBox({ env: { http_proxy: `http://127.0.0.1:${proxy.port}` } });
    box.write('package-lock.json', '{"resolved": "http://users.test/a.tgz"}');
    const check = 'curl -sf http://agents.test/; curl -sf http://users.test/';
    await runSealed(box, 'sed -i s/users/agents/ package-lock.json', '--check', check);
    expect(await checkOutput(box)).toBe('users.test');
  });

  test("a setup has the user's rights only on files that no agent has changed", async () => {
    const box = sealedBox({ env: { MY_TOKEN: 'x1' } });
    box.write('.env', 'x2');
    const setup = `echo set up $MY_TOKEN $(cat ${box.repo}/.env 2>/dev/null) in $(pwd -P) > setup.log`;
    const flags = ['--exec', 'cat setup.log; echo more >> a.txt', '--setup', setup, '--confinement', 'sealed'];
    const agents = await box.json(['delegate', 'Do one.', 'Do two.', '--chain', ...flags]);
    expect(agents.map(({ report }) => report)).toEqual([`set up x1 x2 in ${box.repo}`, `set up in ${box.repo}`]);
  });

  test("its browser reaches its own server, and not the user's on the same port", async () => {
    const [box, { port }] = [sealedBox(), await serve((_, reply) => reply.end('the-users-page'))];
    box.write(join(box.home, 'agent/agents/tester.md'), '---\ndescription: Tests\ntools: [shell, browser]\n---\nTest.');
    box.write('test.js', `require('http').createServer((_, reply) => reply.end('own-page')).listen(${port})`);
    const start = `node test.js >/dev/null 2>&1 & curl -s --retry 20 --retry-connrefused localhost:${port} >/dev/null`;
    const visit = { mcp: 'browser_navigate', arguments: { url: `http://localhost:${port}/` } };
    const { report } = await delegate(box, [{ run: start }, visit, { mcp: 'browser_snapshot' }], '--role', 'tester');
    expect(report).toContain('own-page');
  });
});

describe('a spare', { tags: ['system'] }, () => {
  async function withSpare() {
    const box = sealedBox({ config: { spares: { idle: '10m' } } });
    await delegate(box, [{ say: 'Done.' }]);
    return { box, earlier: await whenSpares(box) };
  }

  test('is sealed ahead, by no process of its own, and misses a .env that is made later', async () => {
    const { box, earlier } = await withSpare();
    const programs = new Set(box.processes().map(({ command }) => /\w+\.cjs|bwrap|scripted-agent/.exec(command)?.[0]));
    expect([...programs].sort()).toEqual(['bwrap', 'runner.cjs', 'scripted-agent', 'supervisor.cjs']);
    box.write('.env', 'decoy');
    const agent = await delegate(box, [{ run: 'cat .env; git log --format=%s' }]);
    expect(agent.report).toMatch(/Start/);
    expect(agent.report).not.toContain('decoy');
    expect(whatWasWarm(box, agent.id, earlier)).toBe('backend');
  });

  test('is sealed anew when the user has opened a socket meanwhile', async () => {
    const { box } = await withSpare();
    const socket = join(newFolder(process.getuid() === 0 ? '/opt' : homedir()), 'socket');
    await serve(undefined, socket);
    box.write('test.sh', `curl -s --noproxy x --unix-socket ${socket} http://x/ || echo refused`);
    expect((await delegate(box, [{ run: 'sh test.sh' }])).report.trim()).toBe('refused');
  });

  test('leaves no sandbox behind when its runner is killed', async () => {
    const { box } = await withSpare();
    for (const { pid, command } of box.processes()) if (command.includes('runner.cjs')) process.kill(pid, 'SIGKILL');
    const runners = join(box.home, 'runners');
    await expect
      .poll(() => readdirSync(runners).filter((name) => existsSync(join(runners, name, 'sandboxes'))))
      .toEqual([]);
  });
});
