import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { describe, expect, test } from 'vitest';
import { processesWith } from '../support/sandbox.ts';
import { world, write } from './support/world.ts';

describe('a sealed sandbox', { tags: ['system'] }, () => {
  test('shares what is thrown away between its commands, on disk, and with no other sandbox', async () => {
    const { start, hide } = world();
    const [one, other] = [await start(), await start()];
    await one.run('echo mine > ~/scratch');
    expect([await one.run('cat ~/scratch'), await other.run('cat ~/scratch')]).toEqual([
      'mine',
      expect.stringContaining('No such file'),
    ]);
    expect(readdirSync(join(hide, 'sandbox-0'), { recursive: true }).join()).toContain('upper/scratch');
  });

  test('keeps no process between commands, and none of its files once closed', async () => {
    const { start, hide } = world();
    const sandbox = await start();
    await sandbox.run('mkdir ~/locked && touch ~/locked/file && chmod 0 ~/locked');
    await expect.poll(() => processesWith(hide)).toEqual([]);
    await sandbox.close();
    expect(readdirSync(hide)).toEqual(['work']);
    expect(() => sandbox.wrap(['true'], { cwd: '/' })).toThrow('closed');
  });

  test('writes for real where a pattern allows, and not in the checkout below it', async () => {
    const { start, home, checkout } = world();
    const sandbox = await start({ allow: ['write ~/*'] });
    expect(await sandbox.run('touch ~/real ~/project/new')).toContain('Read-only');
    expect([existsSync(join(home, 'real')), existsSync(join(checkout, 'new'))]).toEqual([true, false]);
  });

  test('neither changes nor creates a frozen path, and leaves no placeholder with the user', async () => {
    const { start, home } = world({ '.agent/settings.json': 'mine' });
    const names = ['settings.json', 'hooks.json', 'RULES.md', 'hooks/'];
    const sandbox = await start({ frozen: names.map((name) => join(home, '.agent', name)) });
    const change = 'for f in settings.json hooks.json RULES.md hooks/x; do rm -f $f; echo new > $f; done; touch other';
    await sandbox.run(`cd ~/.agent; ${change}`);
    expect(await sandbox.run('cd ~/.agent; cat *.json RULES.md; ls hooks other')).toBe('{}\nmineother\n\nhooks:');
    expect(readdirSync(join(home, '.agent'))).toEqual(['settings.json']);
  });

  test('does not free a frozen path when its folder is renamed', async () => {
    const { start, home } = world({ '.agent/deep/settings.json': 'mine' });
    const file = join(home, '.agent/deep/settings.json');
    const sandbox = await start({ allow: ['write ~/.agent'], frozen: [file] });
    await sandbox.run('cd ~/.agent; mv deep old; mkdir -p deep; echo new > deep/settings.json');
    expect(readFileSync(file, 'utf8')).toBe('mine');
  });

  test('keeps sessions in a given folder, which may be renamed meanwhile', async () => {
    const { start, home, hide } = world({ '.agent/sessions/users': '' });
    const [source, later] = [join(hide, 'spare'), join(hide, 'agent-7')];
    mkdirSync(source);
    const moved = [{ source, path: join(home, '.agent/sessions') }];
    const child = (await start()).spawn('cd ~/.agent/sessions; echo "[$(ls)]"; read go; touch own', { moved });
    await once(child.stdout, 'data');
    renameSync(source, later);
    child.stdin.end('\n');
    expect([(await child).all, readdirSync(later), readdirSync(moved[0].path)]).toEqual(['[]', ['own'], ['users']]);
  });

  test("shows a worktree at the checkout's path, over frozen files", async () => {
    const { start, checkout, work, hide } = world({ 'project/.env': 'decoy', '.mu/frozen/build/built.o': 'warm' });
    const sandbox = await start({ moved: [{ source: work, path: checkout }] });
    await sandbox.underlay({ lower: join(hide, 'frozen'), upper: work, path: checkout, work: join(hide, 'overlay') });
    const script = 'touch edit; echo er >> build/built.o; cat build/built.o; ls -A';
    expect(await sandbox.run(script, { cwd: checkout })).toBe('warmer\nbuild\nedit\nfile');
    expect([existsSync(join(work, 'edit')), readFileSync(join(hide, 'frozen/build/built.o'), 'utf8')]).toEqual([
      true,
      'warm',
    ]);
  });

  test('gives one command more to read and write, and masks', async () => {
    const { start, hide, work } = world({ '.mu/brief': 'task', '.mu/outbox/x': '', '.mu/blank': '-' });
    const sandbox = await start();
    const masks = [{ path: join(work, 'file'), blank: join(hide, 'blank') }];
    const more = { readable: [join(hide, 'brief'), join(hide, 'none')], writable: [join(hide, 'outbox')], masks };
    await sandbox.run('cat ../brief file > ../outbox/x', more);
    expect(readFileSync(join(hide, 'outbox/x'), 'utf8')).toBe('task-');
    expect(await sandbox.run('cat ../brief')).toContain('No such file');
  });

  test('works where the checkout is the home, and paths have odd characters', async () => {
    const { start, top } = world();
    const home = join(top, 'a b,c:d é');
    write(home, { '.ssh/key': 'decoy', note: 'seen' });
    const sandbox = await start({ env: { HOME: home }, checkouts: [home] });
    expect(await sandbox.run('cd; touch new; ls -A')).toBe('new\nnote');
  });

  test('runs a command in a pty, which gets a typed Ctrl-C', async () => {
    const { start, work } = world();
    const sandbox = await start();
    const script = 'trap "echo caught; exit 3" INT; [ -t 0 ] && echo ready; read line';
    const [program, ...args] = sandbox.wrap(['sh', '-c', script], { cwd: work });
    const terminal = spawn(program, args, { env: sandbox.env });
    terminal.onData((text) => text.includes('ready') && terminal.write('\x03'));
    expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 3 });
  });
});

test('an open sandbox protects the checkout and leaves the rest', { tags: ['system'] }, async () => {
  const { start, home, method } = world({ '.ssh/key': 'seen' });
  const sandbox = await start({}, { kind: 'open', bubblewrap: (await method()).bubblewrap });
  expect(await sandbox.run('cat ~/.ssh/key; touch ~/new ~/project/new')).toMatch(/^seen.*Read-only/);
  expect(existsSync(join(home, 'new'))).toBe(true);
});
