import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSealing, namespaceFixes, tryMethod } from '../../lib/sandbox/trial.ts';
import { cleanPath } from '../support/clean-path.js';
import { world } from './support/world.ts';

test('what does not seal fails all three parts of the trial, which leaves nothing behind', async () => {
  const { env, hide } = world();
  const problem = 'in a trial, a write got out, and a secret could be read, and a connection got out';
  expect([await tryMethod({ kind: 'none' }, env, hide), readdirSync(hide)]).toEqual([problem, ['work']]);
});

test('says how to get bubblewrap', async () => {
  const { env, hide } = world();
  expect(await findSealing({ ...env, PATH: cleanPath(['bwrap']) }, hide)).toMatchObject({
    problem: 'bubblewrap is not installed',
    fixes: [expect.stringContaining('install bubblewrap')],
  });
});

test("passes on bubblewrap's reason where namespaces are refused", { tags: ['system'] }, async () => {
  const refusing = `#!/bin/sh\n[ "$1" = --help ] && echo --overlay-src && exit\necho 'bwrap: No permissions' >&2; exit 1`;
  const { env, hide, home } = world({ 'bin/bwrap': refusing });
  chmodSync(join(home, 'bin/bwrap'), 0o755);
  const sealing = await findSealing({ ...env, PATH: `${home}/bin:${env.PATH}` }, hide);
  expect(sealing).toMatchObject({ method: null, problem: 'bwrap: No permissions' });
});

test('does not seal behind a proxy that it cannot chain to', async () => {
  const { env, hide } = world();
  expect((await findSealing({ ...env, ALL_PROXY: 'socks5://proxy.test' }, hide)).problem).toContain(
    'not an HTTP proxy',
  );
});

test.each([
  ['apparmor_restrict_unprivileged_userns', '1\n', 'profile mu-bwrap /opt/bwrap '],
  ['unprivileged_userns_clone', '0\n', 'unprivileged_userns_clone=1'],
  ['max_user_namespaces', '0\n', 'max_user_namespaces=15000'],
  ['.dockerenv', '', 'seccomp=unconfined'],
])('names the fix for %s', (name, text, fix) => {
  const read = (file) => (file.endsWith(name) ? text : undefined);
  expect(namespaceFixes({ bubblewrap: '/opt/bwrap' }, read)[0]).toContain(fix);
});
