import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { roleFileToEdit } from '../../lib/config/roles/edit.ts';
import { findRole, loadRoles, userRolesFolder } from '../../lib/config/roles/load.ts';
import { folderWith } from '../config/scratch.ts';

const homeWith = (files: Record<string, string>) =>
  folderWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [`agent/agents/${name}`, text])));

test('of the built-in roles only the worker edits', () => {
  const { roles, problems } = loadRoles(folderWith(), []);
  const having = (tool: 'edit' | 'shell' | 'browser') =>
    roles.filter(({ name, tools }) => tools.includes(tool) && !name.startsWith('review-')).map(({ name }) => name);
  expect(problems).toEqual([]);
  expect(roles.map(({ name }) => name)).toEqual(expect.arrayContaining(['planner', 'scout']));
  expect(having('edit')).toEqual(['worker']);
  expect(having('shell')).toEqual(['investigator', 'reviewer', 'worker']);
  expect(having('browser')).toEqual(['browser']);
});

test("a user's role replaces a built-in, and one from an extra folder does not", () => {
  const home = homeWith({ 'mine.yaml': 'name: scout\nprompt: Mine' });
  const extra = folderWith({ 'worker.yaml': 'prompt: Theirs', 'team/db.md': '---\n---\nSQL' });
  const sources = ['scout', 'worker', 'DB'].map((name) => findRole(home, [extra, '/no/such/folder'], name).source);
  expect(sources).toEqual(['user', 'built-in', 'path']);
  expect(() => findRole(home, [], 'mine')).toThrow('did you mean "scout"?');
  expect(() => findRole(home, [], 'wroker')).toThrow('did you mean "worker"?');
});

test('documentation is skipped, and a broken file is named while the others load', () => {
  const home = homeWith({
    'README.md': '---\ntitle: Roles\n---\nAbout',
    'notes.md': '# Notes',
    '.swap.yaml': '{',
    'good.yml': 'prompt: Fine',
    'bad.yaml': 'prompt: a\ntool: read',
    'twin.yaml': 'name: good\nprompt: Again',
  });
  symlinkSync('gone', join(userRolesFolder(home), 'link.md'));
  const { roles, problems } = loadRoles(home, []);
  expect(roles.filter(({ source }) => source === 'user')).toMatchObject([{ name: 'good', prompt: 'Fine' }]);
  expect(problems).toMatchObject([
    {
      file: join(userRolesFolder(home), 'bad.yaml'),
      line: 2,
      name: 'bad',
      message: expect.stringContaining('"tools"'),
    },
    { name: 'link', line: null },
    { name: 'good', message: expect.stringContaining('already defines') },
  ]);
});

test.each([
  ['worker.yaml', 'tools: [read'],
  ['worker.md', 'tools: read\n---\nThe first line is missing.'],
  ['worker.md', 'Only a prompt.'],
  ['careful.md', '---\nname: "worker"\ntool: read\n---\nCareful'],
])('a broken %s never falls back to the built-in', (file, text) => {
  const home = homeWith({ [file]: text });
  expect(() => findRole(home, [], 'worker')).toThrow(new RegExp(`${file}:\\d`));
  expect(loadRoles(home, []).roles.map(({ name }) => name)).not.toContain('worker');
  expect(roleFileToEdit(home, [], 'worker').file).toBe(join(userRolesFolder(home), file));
});

test('an edit of the same size takes effect at once, among 500 roles', () => {
  const home = homeWith(Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`r${n}.yaml`, 'prompt: old'])));
  const { file, prompt } = findRole(home, [], 'r250');
  writeFileSync(file, 'prompt: new');
  expect([prompt, findRole(home, [], 'r250').prompt]).toEqual(['old', 'new']);
});

test('editing starts from a copy of the built-in or from a template that loads', () => {
  const home = homeWith({ 'taken.yaml': 'name: other\nprompt: Keep' });
  const builtIn = readFileSync(findRole(home, [], 'scout').file, 'utf8');
  expect(readFileSync(roleFileToEdit(home, [], 'scout').file, 'utf8')).toBe(builtIn);
  expect(findRole(home, [], 'scout').source).toBe('user');
  expect(roleFileToEdit(home, [], 'fresh').file).toBe(findRole(home, [], 'fresh').file);
  expect(() => roleFileToEdit(home, [], '../escape')).toThrow(/cannot name a role/);
  expect(() => roleFileToEdit(home, [], 'taken')).toThrow(/another name/);
});
