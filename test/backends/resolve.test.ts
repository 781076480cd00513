import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readInstructions } from '../../lib/backends/acp/instructions.ts';
import { installAdapter } from '../../lib/backends/install.ts';
import { type BackendContext, defaultBackend, reportsCost, resolveBackend } from '../../lib/backends/resolve.ts';
import { backendStatus } from '../../lib/backends/status.ts';
import { temporaryFolder } from './probe.ts';

function write(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** PATH holds only what the test puts there. */
function machine(configured: BackendContext['configured'] = {}) {
  const folder = temporaryFolder();
  const context = { home: join(folder, 'mu'), env: { PATH: join(folder, 'bin') }, configured };
  const program = (name: string, text = '#!/bin/sh\n') => write(join(folder, 'bin', name), text);
  return { context, program };
}

describe('resolving', () => {
  test('says what is missing', () => {
    const { context } = machine({ mine: { acp: ['my-agent'] } });
    const failing = (name: string, fields: object) =>
      expect(() => resolveBackend(name, context)).toThrow(expect.objectContaining(fields));
    failing('constructor', { code: 'usage' });
    failing('claude', { code: 'adapter-missing', detail: ['claude'] });
    failing('gemini', { code: 'failure', message: expect.stringContaining('mu doctor --install gemini') });
    failing('mine', { code: 'failure', message: expect.stringContaining('backends.mine.acp') });
  });

  test('prefers the adapter under MU_HOME, and runs it on a Node that is new enough', () => {
    const { context, program } = machine({ codex: { env: { A: 'b' } } });
    const folder = join(context.home, 'adapters/codex');
    const adapter = write(join(folder, 'node_modules/.bin/codex-acp'), '#!/usr/bin/env node\n');
    program('codex-acp');
    const isOld = Number.parseInt(process.versions.node, 10) < 22;
    if (isOld) expect(() => resolveBackend('codex', context)).toThrow('needs Node 22');
    const node = program('node', '#!/bin/sh\necho v24.1.0\n');
    const backend = resolveBackend('codex', context);
    expect(backend).toMatchObject({ argv: [isOld ? node : process.execPath, adapter], readable: [folder] });
    expect([backend.env, reportsCost(backend)]).toEqual([{ A: 'b' }, false]);
  });

  test('the default is the first that is installed, with or without its adapter', () => {
    expect(() => defaultBackend(machine().context)).toThrow('No coding agent');
    const { context, program } = machine({ aider: { exec: 'aider' } });
    expect(defaultBackend(context)).toBe('aider');
    program('gemini');
    expect(defaultBackend(context)).toBe('gemini');
    program('codex');
    expect(defaultBackend(context)).toBe('codex');
  });
});

test('the status names the fix', async () => {
  const acp = [process.execPath, join(import.meta.dirname, '../support/scripted-agent.js')];
  const { context } = machine({ mine: { acp }, codex: { acp: [...acp, '--logged-out'] } });
  expect(await Promise.all(['mine', 'codex', 'claude'].map((name) => backendStatus(name, context)))).toMatchObject([
    { ready: true, fix: null },
    { ready: false, fix: 'codex login' },
    { ready: false, fix: 'mu doctor --install claude' },
  ]);
});

test('a failed install leaves the earlier one in place', async () => {
  const { context, program } = machine();
  const earlier = write(join(context.home, 'adapters/gemini/package.json'), '{}');
  program('npm', '#!/bin/sh\necho no network >&2; exit 1\n');
  await expect(installAdapter('gemini', context)).rejects.toThrow('(no network)');
  expect(existsSync(earlier)).toBe(true);
  expect(readdirSync(join(context.home, 'adapters'))).not.toContain('gemini.draft');
});

test("instruction files are read from the repository's root down, with imports, and never from outside it", () => {
  const folder = temporaryFolder();
  const secret = write(join(folder, 'secret'), 'OUTSIDE');
  write(join(folder, 'repo/.git'), '');
  write(join(folder, 'repo/A.md'), 'ROOT, see @docs/more.md. Not @../secret, nor @docs');
  write(join(folder, 'repo/B.md'), 'SHADOWED');
  write(join(folder, 'repo/docs/more.md'), 'IMPORTED @../A.md');
  write(join(folder, 'repo/a/b/B.md'), 'NESTED');
  symlinkSync(secret, join(folder, 'repo/a/A.md'));
  const text = readInstructions([{ project: [['A.md'], ['B.md']] }], {
    env: {},
    cwd: join(folder, 'repo/a/b'),
    trusted: false,
  });
  expect(text.match(/^[A-Z]{4,}/gm)).toEqual(['ROOT', 'IMPORTED', 'NESTED']);
});
