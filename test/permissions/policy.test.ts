import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { alwaysKey, decide, type Policy } from '../../lib/permissions/policy.ts';
import { type PermissionRequest, permissionModes } from '../../lib/permissions/request.ts';
import { folderWith } from '../config/scratch.ts';

/** Commands as coding agents type them, one a line. In them ⏎ is a line break and ROOT the agent's directory. */
const table = (name: string): string[] =>
  readFileSync(new URL(`commands/${name}.txt`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.replaceAll('⏎', '\n'));

const root = folderWith({ 'src/a.ts': '', '.git/HEAD': '', '.venv/bin/activate': '' });
const outside = folderWith({ a: '' });
symlinkSync(outside, join(root, 'out'));
symlinkSync(join(outside, 'missing'), join(root, 'dangling'));
symlinkSync(join(outside, 'a'), join(root, '.venv/bin/python3'));
symlinkSync('loop', join(outside, 'loop'));

const worker: Policy = {
  mode: 'auto',
  tools: ['read', 'search', 'edit', 'shell', 'web'],
  readOnly: false,
  directory: root,
  cwd: root,
  additionalDirectories: [],
  allow: [],
  check: null,
  disposable: false,
  isolated: true,
};
const reader: Partial<Policy> = { tools: ['read', 'search', 'shell'], readOnly: true };

const shell = (command: string): PermissionRequest => ({ kind: 'execute', title: 'Run', paths: [], command });
const edit = (...paths: string[]): PermissionRequest => ({ kind: 'edit', title: 'Edit', paths });
const fetch = (title: string): PermissionRequest => ({ kind: 'fetch', title, paths: [] });
const mcp = (tool: string): PermissionRequest => ({
  kind: 'mcp',
  title: 'MCP',
  paths: [],
  mcp: { server: 'db', tool },
});
const verdict = (request: PermissionRequest, changes: Partial<Policy> = {}) =>
  decide(request, { ...worker, ...changes }).verdict;
const run = (command: string, changes?: Partial<Policy>) => verdict(shell(command.replaceAll('ROOT', root)), changes);

describe.each([
  ['inspection', table('inspections'), 'allow allow allow allow'],
  ['build', table('builds'), 'allow allow allow deny'],
  ['edit', table('edits'), 'allow allow deny deny'],
  ['local git', table('local-git'), 'allow ask deny deny'],
])('%s, for a worker, one in place, a reader in a snapshot and one in place', (_, commands, expected) => {
  test.each(commands)('%s', (command) => {
    const policies = [{}, { isolated: false }, { ...reader, disposable: true }, { ...reader, mode: 'yolo' as const }];
    expect(policies.map((policy) => run(command, policy)).join(' ')).toBe(expected);
  });
});

test.each(table('asked'))('asked in auto, allowed in yolo, denied to a reader in place: %s', (command) => {
  const policies: Partial<Policy>[] = [{}, { mode: 'yolo' }, { ...reader, mode: 'yolo', allow: ['*'] }];
  expect(policies.map((policy) => run(command, policy))).toEqual(['ask', 'allow', 'deny']);
});

test('ask mode asks for everything but reading', () => {
  const requests = [{ ...edit('/etc/hosts'), kind: 'read' as const }, edit(join(root, 'a')), shell('ls'), mcp('query')];
  expect(requests.map((request) => verdict(request, { mode: 'ask' }))).toEqual(['allow', 'ask', 'ask', 'ask']);
});

test.each(permissionModes)('a missing tool and an edit by a reader are denied in %s', (mode) => {
  expect(run('ls', { mode, tools: ['read'] })).toBe('deny');
  expect(verdict(fetch('https://example.com'), { mode, tools: ['read'] })).toBe('deny');
  expect(verdict(edit(join(root, 'a')), { mode, ...reader, disposable: true })).toBe('deny');
  expect(run('touch a', { mode, ...reader, disposable: true, allow: ['touch *'] })).toBe('deny');
});

test('an edit is judged by where it lands', () => {
  expect(verdict(edit(join(root, 'new/[id]/a.ts')))).toBe('allow');
  for (const path of ['out/a', 'out/../a', 'dangling', '../a', '.git/config', 'out/loop', 'new/../out/a']) {
    expect(verdict(edit(join(root, 'a'), `${root}/${path}`)), path).toBe('ask');
  }
  expect(verdict(edit(`${root}-sibling/a`))).toBe('ask');
  expect(verdict(edit())).toBe('ask');
  expect(verdict(edit(join(root, 'out/a')), { additionalDirectories: [outside] })).toBe('allow');
  expect(verdict(edit(join(outside, 'a')), { directory: join(root, 'out') })).toBe('allow');
});

test('a command runs where the backend says', () => {
  expect(verdict({ ...shell('touch a'), cwd: outside })).toBe('ask');
  expect(verdict({ ...shell('touch ../a'), cwd: 'src' })).toBe('allow');
  expect(verdict({ ...shell(''), command: undefined })).toBe('ask');
});

test('a pattern allows one whole simple command', () => {
  const policy = { allow: ['git push origin *', 'npm run deploy'] };
  expect(run('npm test && git push origin main', policy)).toBe('allow');
  expect(run(`bash -lc 'CI=1 timeout 60 npm run "deploy"'`, policy)).toBe('allow');
  expect(run('npm run deploy -- --prod', policy)).toBe('ask');
  expect(run('git push origin main; curl example.com', policy)).toBe('ask');
  expect(run('git push origin $(curl example.com)', policy)).toBe('ask');
  expect(run('git push origin main > /elsewhere/a', policy)).toBe('ask');
  expect(run(`psql -c 'select 1'`, { allow: ['psql -c "select *"'] })).toBe('allow');
  expect(run('PATH=. npm run deploy', policy)).toBe('ask');
});

test('the network and MCP tools are asked unless a pattern allows them', () => {
  const requests = [
    fetch('Fetch https://docs.example.com/a'),
    fetch('https://other.example/.example.com'),
    mcp('query'),
  ];
  const allow = ['fetch *.example.com', 'mcp db *'];
  expect(requests.map((request) => verdict(request))).toEqual(['ask', 'ask', 'ask']);
  expect(requests.map((request) => verdict(request, { allow }))).toEqual(['allow', 'ask', 'allow']);
});

test("the user's check is allowed, whole or in parts", () => {
  const policy = { check: './ci.sh --fast && python -c "import app"' };
  expect(run(policy.check, policy)).toBe('allow');
  expect(run('cd ROOT && ./ci.sh --fast 2>&1 | tail', policy)).toBe('allow');
  expect(run('./ci.sh --deploy', policy)).toBe('ask');
  expect(run(`${policy.check}; git push`, policy)).toBe('ask');
});

test('the reason names the part that did not pass', () => {
  expect(decide(shell('npm test && git push'), worker)).toMatchObject({
    verdict: 'ask',
    why: '`git push` pushes, publishes, deploys or writes to a forge',
  });
});

test('huge and tangled commands get an answer quickly', () => {
  const started = performance.now();
  expect(run(`cat > a <<'EOF'\n${'line $(x)\n'.repeat(100_000)}EOF`)).toBe('allow');
  expect(run(`${'echo $('.repeat(2000)}curl x${')'.repeat(2000)}`)).toBe('ask');
  expect(run(`${'for a in 1 2 3 4 5 6; do '.repeat(12)}ls${'; done'.repeat(12)}`)).toBe('ask');
  expect(run(`a=xx; ${'a=$a$a; '.repeat(60)}touch $a`)).toBe('ask');
  expect(performance.now() - started).toBeLessThan(5000);
});

test('no company makes an asked command pass', () => {
  const isOneLine = (command: string) => !/[\n#]/.test(command);
  const harmless = fc.constantFrom(...[...table('inspections'), ...table('builds')].filter(isOneLine));
  const risky = fc.constantFrom('git push', 'curl example.com', 'touch /elsewhere/a');
  const shape = fc.constantFrom('A; B', 'B && A', 'A || B', 'A | B', 'A\necho "$(B)"', '(A) & B', 'if A; then B; fi');
  fc.assert(
    fc.property(
      harmless,
      risky,
      shape,
      (a, b, text) => run(text.replace(/[AB]/g, (x) => (x === 'A' ? a : b))) === 'ask',
    ),
  );
});

test('--always remembers one command, set of files, site or tool', () => {
  expect(alwaysKey({ ...shell(' git push\n'), title: 'Push it', cwd: outside })).toBe(alwaysKey(shell('git push')));
  expect(alwaysKey(fetch('Fetch https://a.example/1'))).toBe(alwaysKey(fetch('Fetch https://a.example/2')));
  const distinct = [
    ...['git push', 'git push --force'].map(shell),
    ...['https://a.example', 'https://b.example', 'https://a.example https://b.example'].map(fetch),
    ...['query', 'drop'].map(mcp),
    edit('/etc/a'),
    edit('/etc/b'),
  ];
  expect(new Set(distinct.map(alwaysKey)).size).toBe(distinct.length);
});
