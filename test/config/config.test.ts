import { execFileSync } from 'node:child_process';
import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { describeConfig, loadConfig } from '../../lib/config/config.ts';
import { formatDuration, parseDuration } from '../../lib/util/duration.ts';
import { suggest } from '../../lib/util/suggest.ts';
import { folderWith } from './scratch.ts';

const homeWith = (text: string | Uint8Array) => folderWith({ 'config.yaml': text });
const load = (text: string | Uint8Array, root = '/nowhere') => loadConfig(homeWith(text), root);

afterEach(() => vi.unstubAllEnvs());

test('a missing, empty or commented-out file gives the defaults', () => {
  const config = loadConfig(folderWith(), '/nowhere');
  expect(config).toMatchObject({
    model: null,
    limits: { max_agents: 32, timeout: 1_800_000, grace: 90_000, max_tokens: null },
    permissions: { mode: 'auto', allow: [] },
    gc: { older_than: 30 * 86_400_000 },
    trusted: null,
  });
  for (const text of ['', '# model: x\n', '---\n', 'limits:\n  timeout:\nconstraints:\n']) {
    expect(load(text)).toEqual(config);
  }
});

test('values are read as they were meant', () => {
  const config = load(
    [
      '\uFEFFconfinement: off',
      'backends: {mine: {acp: [agent, --port, 080], env: {DEBUG: true, timeout: 5}}}',
      'subagents: {progress_wake_minutes: 0.5, auto_failover: yes}',
      'limits: {timeout: 1h30m, max_tokens: 200_000}',
      'permissions: {mode: Ask}',
      'constraints: Never push, ever',
      'spares: {idle: 0}   # keep none',
    ].join('\r\n'),
  );
  expect(config).toMatchObject({
    confinement: 'off',
    backends: { mine: { acp: ['agent', '--port', '080'], env: { DEBUG: 'true', timeout: '5' } } },
    subagents: { progress_wake_minutes: 0.5, auto_failover: true, max_parallel: 6 },
    limits: { timeout: 5_400_000, max_tokens: 200_000 },
    permissions: { mode: 'ask' },
    constraints: ['Never push, ever'],
    spares: { idle: 0 },
  });
});

test.each([
  ['model: a\nlimits:\n  timout: 5m', /config.yaml:3: "limits.timout" is not a known key; did you mean "timeout"\?/],
  ['limits:\n  timeout: 30', /:2: "limits.timeout" must be a number with its unit/],
  ['limits: {timeout: 0}', /longer than 0/],
  ['limits:\n  max_tokens: 200,000', /whole number/],
  ['subagents: {max_parallel: 17}', /from 1 to 16/],
  ['review: {auto: maybe}', /"review.auto" must be true or false/],
  ['permissions: yolo', /"permissions" must hold .* mode, allow/],
  ['permissions: {mode: all}', /one of ask, auto, yolo/],
  ['permissions:\n  allow:\n    - *deploy', /:3: invalid YAML .* quotes/],
  ['constraints:\n  - ok\n  - Note: never push', /:3: "constraints\[1\]" must be text/],
  ['constraints:\n  - Leave issue #12 alone', /:2: " #" starts a comment/],
  ['backends:\n  mine: {acp: my-agent --acp}', /"backends.mine.acp" must be a list/],
  ['backends:\n  mine: {acp: [a], exec: b}', /both acp and exec/],
  ['judge: {api_key_env: sk-123}', /variable's name/],
  ['trusted: true', /"trusted" is not a known key/],
  ['projects:\n  app: {trusted: true}', /:2: .* full path/],
  ['projects:\n  /app:\n    trustd: true', /:3: .*did you mean "trusted"/],
  ['model: a\nmodel: b', /:2: this key is given twice/],
  ['limits:\n\ttimeout: 5m', /:2: .*tab/],
  ['model:\u00A0claude\nconfinement: off', /no-break space/],
  ['```yaml\nmodel: a\n```', /Markdown fence/],
  [Buffer.from('\uFEFFmodel: a', 'utf16le'), /save the file as UTF-8/],
])('%j is a usage error', (text, message) => {
  expect(() => load(text)).toThrow(expect.objectContaining({ code: 'usage', message: expect.stringMatching(message) }));
});

test("a project's entry applies by real path, and to its linked worktrees only", () => {
  const user = folderWith({ 'app/a': '', 'other/a': '' });
  vi.stubEnv('HOME', user);
  const git = (...args: string[]) =>
    execFileSync('git', ['-C', join(user, 'app'), '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args]);
  git('init', '-q');
  git('commit', '-q', '--allow-empty', '-m', 'start');
  git('worktree', 'add', '-q', '--detach', '../linked');
  symlinkSync('app', join(user, 'alias'));
  copyFileSync(join(user, 'linked/.git'), join(user, 'other/.git'));
  const text = `
model: claude
permissions: {mode: ask, allow: [a]}
roles: {paths: [~/agents]}
projects:
  ~/alias/: {trusted: true, model: null, permissions: {mode: , allow: [b]}}`;
  for (const folder of ['app', 'alias', 'linked']) {
    const expected = { trusted: true, model: null, permissions: { mode: 'ask', allow: ['b'] } };
    expect(load(text, join(user, folder))).toMatchObject(expected);
  }
  const roles = { paths: [join(user, 'agents')] };
  expect(load(text, join(user, 'other'))).toMatchObject({ trusted: null, model: 'claude', roles });
});

test('an edit takes effect at the next load, and a change to the result does not', () => {
  const home = homeWith('model: a');
  loadConfig(home, null).constraints.push('mine');
  writeFileSync(join(home, 'config.yaml'), 'model: b');
  expect(loadConfig(home, null)).toMatchObject({ model: 'b', constraints: [] });
});

test('the description reads back as the same configuration, and hides variables', () => {
  const { trusted, ...settings } = describeConfig(homeWith('limits: {grace: 2m}'), null);
  expect(load(stringify(settings))).toEqual({ ...load('limits: {grace: 120s}'), trusted });
  const { backends } = describeConfig(homeWith('backends: {claude: {env: {KEY: secret}}}'), null);
  expect(backends).toEqual({ claude: { env: { KEY: '[hidden]' } } });
});

test('durations', () => {
  const texts = ['0', '500ms', '1.5s', '90s', '1h30m', '30d'];
  expect(texts.map(parseDuration)).toEqual([0, 500, 1500, 90_000, 5_400_000, 2_592_000_000]);
  for (const text of ['', '5', '-1s', '1h30', '1w', 's']) expect(() => parseDuration(text)).toThrow(/not a duration/);
  const spans = [0, 42_900, 64_000, 3_599_999, 7_380_000];
  expect(spans.map(formatDuration)).toEqual(['0s', '42s', '1m04s', '59m59s', '2h03m']);
});

test('suggestions', () => {
  const meant = ['wroker', 'Scout', 'invest', 'zebra'].map((word) =>
    suggest(word, ['worker', 'scout', 'investigator']),
  );
  expect(meant).toEqual(['worker', 'scout', 'investigator', undefined]);
});
