import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { loadConfig } from '../../lib/config/config.ts';
import { folderWith } from './scratch.ts';

const top = folderWith({ 'src/shop/vendor/lib/a': '', 'src/shop-old/a': '', 'src/[x] (1)/a': '', 'other/a': '' });
symlinkSync('src', join(top, 'link'));

function configAt(root: string, entries: [string, object][]) {
  const projects = Object.fromEntries(entries.map(([key, settings]) => [`${top}/${key}`, settings]));
  return loadConfig(folderWith({ 'config.yaml': stringify({ projects }) }), join(top, root));
}

test.each([
  ['src', 'src/shop', true],
  ['src/', 'src/shop/vendor/lib', true],
  ['src/*', 'src/shop', true],
  ['src/*/', 'src/shop/vendor/lib', true],
  ['src/**', 'src/shop/vendor/lib', true],
  ['link/*', 'src/shop', true],
  ['*/{shop,blog}', 'src/shop', true],
  ['src/[x] (1)', 'src/[x] (1)', true],
  ['src/*', 'src/[x] (1)', true],
  ['src/shop', 'src/shop-old', false],
  ['src/*-old', 'src/shop', false],
  ['src/*', 'src', false],
  ['src/*', 'other', false],
])('whether the key %s applies to %s: %s', (key, root, applies) => {
  expect(configAt(root, [[key, { permissions: { mode: 'ask' } }]]).permissions.mode).toBe(applies ? 'ask' : 'auto');
});

test.each([
  ['', 'src'],
  ['src', 'src/s*'],
  ['src', 'src/*'],
  ['src/*', 'src/s*'],
  ['src/**', 'src/shop'],
  ['src/shop', 'src/shop/vendor/lib'],
  ['**/shop/vendor/lib', 'src/shop/vendor/lib'],
])('%j gives way to %j, in either order', (general, specific) => {
  const entries: [string, object][] = [
    [general, { model: 'general', confinement: 'off' }],
    [specific, { model: 'specific' }],
  ];
  for (const order of [entries, entries.toReversed()])
    expect(configAt('src/shop/vendor/lib', order)).toMatchObject({ model: 'specific', confinement: 'off' });
});

test('trust goes to the repositories that a key names, and not to those below them', () => {
  const isTrusted = (key: string, root: string) => configAt(root, [[key, { trusted: true }]]).trusted;
  expect([isTrusted('src/shop', 'src/shop'), isTrusted('src/*', 'src/shop')]).toEqual([true, true]);
  for (const key of ['src', 'src/shop', 'src/*']) expect(isTrusted(key, 'src/shop/vendor/lib'), key).toBeNull();
});

test('distrust goes to all that is below a folder', () => {
  const entries: [string, object][] = [
    ['src/shop/vendor', { trusted: false }],
    ['src/**', { trusted: true }],
  ];
  expect([configAt('src/shop', entries).trusted, configAt('src/shop/vendor/lib', entries).trusted]).toEqual([
    true,
    false,
  ]);
});
