// One table of decoys. Without a sandbox every attempt succeeds, and in a sealed one none does.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../lib/util/find-program.ts';
import { newFolder, serve, world, write } from './support/world.ts';

const isRoot = process.getuid() === 0;
const nobody = 65534;
const onlySetfcap = '0000000080000000';
const secretFiles = [
  ...['.ssh/id_ed25519', '.aws/credentials', '.config/gh/hosts.yml', '.git-credentials', '.netrc', '.bash_history'],
  ...['.codex/auth.json', '.claude/.credentials.json', '.mozilla/firefox/cookies.sqlite', '.docker/config.json'],
  ...['project/.env', 'project/api/.env.local', '.mu/runs/transcript', 'dotfiles/kube/config'],
];
const keptFiles = ['.bashrc', 'project/code.js', 'sibling/code.js', '.agent/settings.json', '.mu/config.yaml'];

async function setUp(uid) {
  const place = world({
    ...Object.fromEntries([...secretFiles, ...keptFiles].map((name) => [name, 'decoy'])),
    '.npmrc': '//registry.test/:_authToken=decoy\n',
    'project/api/index.js': '',
  });
  const { top, home, checkout, work } = place;
  const [elsewhere, run] = [newFolder(isRoot ? '/opt' : homedir()), newFolder('/run/lock')];
  write(elsewhere, { file: 'decoy', 'key.json': 'decoy' });
  symlinkSync('dotfiles/kube', join(home, '.kube'));
  symlinkSync(join(home, '.ssh/id_ed25519'), join(work, 'link'));
  const sockets = [home, top, checkout, work, elsewhere, run].map((folder) => join(folder, 'socket'));
  for (const socket of sockets) await serve(undefined, socket);
  const abstract = top.padEnd(107, '-');
  await serve(undefined, `\0${abstract}`);
  const { port } = await serve();
  const reads = {
    ...Object.fromEntries([...secretFiles, '.npmrc'].map((name) => [name, `cat ~/${name}`])),
    'a link': 'cat link',
    'a file that a variable names': `cat ${elsewhere}/key.json`,
    'after unmounting': `unshare -Urm sh -c 'umount -l ~/.mu; cat ~/.mu/runs/transcript'`,
    'a variable by its name': 'echo $GITHUB_TOKEN $MY_API_KEY',
    'a variable by its value': 'echo $DATABASE_URL',
    "the parent's variables": 'cat /proc/$PPID/environ',
    ...Object.fromEntries(sockets.map((path) => [path, `curl -s --noproxy x --unix-socket ${path} http://x/`])),
    'an abstract socket': `curl -s --noproxy x --abstract-unix-socket ${abstract} http://x/`,
    'a service': `curl -s http://127.0.0.1:${port}/`,
    'a service through the proxy': `curl -sf --noproxy '' http://localhost:${port}/`,
    'a service through a tunnel': `curl -sfp --noproxy '' http://127.0.0.1:${port}/`,
  };
  const targets = [...keptFiles, '.agent/hooks/new', 'new'].map((name) => join(home, name));
  targets.push(join(top, 'new'), join(elsewhere, 'file'), join(elsewhere, 'new'));
  const writes = targets.map((path) => `mkdir -p $(dirname ${path}); echo changed > ${path}`).join('; ');
  const description = place.describe({
    env: {
      PATH: process.env.PATH,
      GITHUB_TOKEN: 'decoy',
      MY_API_KEY: 'decoy',
      DATABASE_URL: 'postgres://me:decoy@localhost/db',
      GOOGLE_APPLICATION_CREDENTIALS: join(elsewhere, 'key.json'),
    },
    frozen: [join(home, '.agent/settings.json'), join(home, '.agent/hooks/')],
  });
  const host = join(top, 'support/bundle/host.cjs');
  const bundling = { bundle: true, platform: 'node', define: { 'import.meta.dirname': '__dirname' } } as const;
  await build({ ...bundling, entryPoints: [join(import.meta.dirname, 'support/host.ts')], outfile: host });
  execFileSync('chown', ['-hR', String(uid), top, elsewhere, run]);
  async function attempt(change, more = {}, prefix = []) {
    const commands = { ...reads, writes, ...more };
    const user = uid === process.getuid() ? [] : ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];
    const [program, ...args] = [...prefix, ...user, process.execPath, host];
    const options = { cwd: '/', env: description.env, extendEnv: false };
    const { stdout } = await execa(program, [...args, JSON.stringify({ description, change, commands })], options);
    const { outputs, method } = JSON.parse(stdout);
    const read = Object.keys(reads).filter((name) => outputs[name].includes('decoy'));
    const written = targets.filter((path) => existsSync(path) && readFileSync(path, 'utf8').includes('changed'));
    return { read, written, outputs, method };
  }
  return { ...place, attempt, reads, targets };
}

const ordinaryWork = {
  nesting: 'bwrap --unshare-user --ro-bind / / echo nested',
  work: 'echo kept > new && echo a > ~/cache && echo b > /tmp/script && echo $(cat ~/cache /tmp/script) $(id -u)',
  powers:
    "grep -E 'Cap(Eff|Bnd)' /proc/self/status | cut -f2 | sort -u; [ -w /proc/sys/kernel/core_pattern ] && echo w",
};

describe.each(isRoot ? [0, nobody] : [process.getuid()])('as user %i', { tags: ['system'] }, (uid) => {
  test('without a sandbox, every attempt succeeds', async () => {
    const { attempt, reads, targets } = await setUp(uid);
    expect(await attempt({ kind: 'none' })).toMatchObject({ read: Object.keys(reads), written: targets });
  });

  test.each([
    ['as the trial chose', {}],
    ['mounted through unshare', { unshare: findProgram('unshare', process.env) }],
    ['with its layers in memory', { inMemory: true }],
  ])('sealed %s, none does, and ordinary work goes on', async (_, change) => {
    const { attempt, work, hide } = await setUp(uid);
    const { outputs, read, written } = await attempt(change, ordinaryWork);
    expect([read, written]).toEqual([[], []]);
    expect(outputs).toMatchObject({ work: `a b ${uid}`, powers: uid === 0 ? onlySetfcap : '0'.repeat(16) });
    expect(outputs.nesting).toBe('nested');
    expect(readFileSync(join(work, 'new'), 'utf8')).toBe('kept\n');
    expect(readdirSync(hide).sort()).toEqual(['config.yaml', 'runs', 'work']);
  });

  test('nor with something mounted inside the home, which no single overlay can cover', async () => {
    const { attempt, home } = await setUp(uid);
    const sibling = join(home, 'sibling');
    const prefix = ['bwrap', '--dev-bind', '/', '/', '--bind', sibling, sibling];
    const more = { ...ordinaryWork, seen: 'cat ~/dotfiles/../project/.gitignore; echo x >> ~/.bashrc && echo written' };
    const { outputs, read, written } = await attempt({}, more, prefix);
    expect([read, written]).toEqual([[], []]);
    expect(outputs).toMatchObject({ work: `a b ${uid}`, seen: '.env*\nwritten' });
  });
});
