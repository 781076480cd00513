import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultRegistries, lockFileRegistries, usersRegistries } from '../../lib/sandbox/registries.ts';
import { world } from './support/world.ts';

test("finds the registries in the user's settings and variables, and no other address", async () => {
  const { env } = world({
    '.npmrc': '@own:registry=http://localhost:4873/\n; registry=https://old.test/\ninit-author-url=https://me.test',
    '.config/pip/pip.conf': '[global]\nextra-index-url =\n  https://me:pass@a.test/simple\n  https://b.test/simple\n',
    '.cargo/registry/index/crates.test-1949cf8c/config.json': '{"dl": "https://dl.test/x", "api": "https://api.test"}',
    '.m2/settings.xml': '<settings xmlns="http://schema.test"><mirror><url>https://maven.test/</url></mirror>',
    '.gitconfig': '[remote "x"]\nurl = https://forge.test/x',
  });
  const found = usersRegistries({ ...env, GOPROXY: 'https://go.test,direct' });
  const hosts = ['go', 'a', 'b', 'maven', 'crates', 'dl'].map((name) => `connect ${name}.test:443`);
  expect(found.sort()).toEqual([...hosts, 'connect localhost:4873'].sort());
});

test('asks npm for the registry that no setting names', { tags: ['system'] }, async () => {
  const { env, home } = world({ globalrc: 'registry=https://global.test/' });
  const found = await defaultRegistries({ ...env, npm_config_globalconfig: join(home, 'globalrc') });
  expect(found).toContain('connect global.test:443');
});

test.each([
  ['package-lock.json', '"resolved": "https://r.test/a.tgz", "funding": {"url": "https://no.test"}'],
  [
    'package-lock.json',
    '"resolved": "https://r.test/a.tgz", "resolved": "https://*/a", "resolved": "git+https://no.test"',
  ],
  ['yarn.lock', 'a@1:\n  resolved "https://r.test/a.tgz#1"\nb:\n  resolved "https://no.test/b.git#1"'],
  ['pnpm-lock.yaml', 'resolution: {tarball: https://r.test/a.tgz}\ndeprecated: see https://no.test'],
  ['uv.lock', 'source = { registry = "https://r.test/simple" }\nsource = { git = "https://no.test" }'],
  ['Cargo.lock', 'source = "sparse+https://r.test/"\nsource = "registry+https://no.test/index"'],
  ['Gemfile.lock', 'GIT\n  remote: https://no.test/a.git\n\nGEM\n  remote: https://r.test/\n'],
])('%s names its registry and nothing else', (name, text) => {
  const { home } = world({ [name]: text, 'other.json': '"resolved": "https://no.test"' });
  expect(lockFileRegistries([name, 'other.json', 'gone/uv.lock'].map((one) => join(home, one)))).toEqual([
    'fetch r.test',
  ]);
});
