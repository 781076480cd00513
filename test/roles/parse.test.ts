import { join } from 'node:path';
import { expect, test } from 'vitest';
import { maxRoleBytes, parseRole, readRoleFile } from '../../lib/config/roles/parse.ts';
import { folderWith } from '../config/scratch.ts';

const role = (head: string) => parseRole(`---\n${head}\n---\nYou help.\n`, '/roles/helper.md');
const all = 'read search edit shell web browser';

test('CRLF, a byte-order mark and letter case give the same role', () => {
  const clean = role('name: a\ndescription: Helps\ntools: [read, search]\nthinking: off');
  expect(clean).toEqual({
    name: 'a',
    description: 'Helps',
    tools: ['read', 'search'],
    readOnly: true,
    model: null,
    thinking: 'off',
    prompt: 'You help.',
    file: '/roles/helper.md',
  });
  const typed =
    '\uFEFF\r\n--- \r\nName: a\r\nDescription: Helps\r\nTools: Read, Grep\r\nThinking: OFF\r\n---\r\nYou help.';
  expect(parseRole(typed, clean.file)).toEqual(clean);
  const yaml = 'name: a\ndescription: Helps   # routed by\ntools: read search\nthinking: off\nprompt: |\n  You help.\n';
  expect(parseRole(yaml, 'a.yml')).toEqual({ ...clean, file: 'a.yml' });
});

test.each([
  ['Use when: the build fails', 'Use when: the build fails'],
  [
    'Use when: it fails\nor hangs\n\nContext: CI\nuser: "why?"',
    'Use when: it fails or hangs\nContext: CI user: "why?"',
  ],
  ['Helps\nuser: hello\nassistant: hi', 'Helps user: hello assistant: hi'],
  ['Fixes issue #12 in C#', 'Fixes issue #12 in C#'],
  ['"Quoted" at first', '"Quoted" at first'],
  ['[Beta] *new*', '[Beta] *new*'],
  ['"All: quoted\\tonce"', 'All: quoted\tonce'],
  ['>-\n  Folded\n  tools: none', 'Folded tools: none'],
  ['Wraps\n  indented: too', 'Wraps indented: too'],
  ['\n  Below: the key, where: it wraps', 'Below: the key, where: it wraps'],
])('the description %j is loaded whole', (written, description) => {
  expect(role(`description: ${written}\ncolor: red\ntools: Read`)).toMatchObject({ description, tools: ['read'] });
});

test.each([
  ['name: a', all],
  ['tools: "*"', all],
  ['tools: *', all],
  ['tools: []', ''],
  ['tools: Read, Teleport, mcp__db__write, TodoWrite, Agent(edit, shell)', 'read'],
  // Claude Code
  ['tools: Read, Grep, Glob, Write, Bash, WebFetch', 'read search edit shell web'],
  ['tools:\n  - Read\n  - Bash(git diff:*)\n  - MultiEdit', 'read edit shell'],
  ['disallowedTools: Write, Edit', 'read search shell web browser'],
  ['disallowedTools: [NotebookEdit, "Bash(rm *)"]', all],
  ['tools: Read, Edit, Bash\ndisallowedTools: Bash, Write', 'read edit'],
  ['allowed-tools: Read', 'read'],
  ['tools: Read, Edit\npermissionMode: plan', 'read'],
  // opencode
  ['mode: subagent\ntools:\n  write: false\n  edit: false', 'read search shell web browser'],
  ['tools: {write: false, edit: true, webfetch: false}', 'read search edit shell'],
  ['tools: {write: true, edit: false}', 'read search shell web browser'],
  ['tools: {"*": false, read: true, grep: true}', 'read search'],
  ['permission:\n  edit: deny\n  bash:\n    "*": ask\n    "git push": deny', 'read search shell web browser'],
  ['permission:\n  bash: {"*": deny, "git diff": allow}\n  edit: {"**/*": deny}', 'read search web browser'],
  ['permission: {"*": deny, read: allow}', 'read'],
  ['permission: deny', ''],
  ['tools: [read]\npermission: {bash: allow}', 'read'],
  ['permissions:\n  - {action: edit, resource: "*", effect: deny}', 'read search shell web browser'],
  // pi
  ['tools: read, grep, find, ls, bash', 'read search shell'],
  // Gemini CLI
  ['kind: local\nmax_turns: 5\ntools: [read_file, grep_search, replace, run_shell_command]', 'read search edit shell'],
  ['tools: [read_many_files, list_directory, google_web_search, mcp_*]', 'read search web'],
])('%j grants %j', (head, expected) => {
  const { tools, readOnly } = role(head);
  expect([tools.join(' '), readOnly]).toEqual([expected, !expected.includes('edit')]);
});

test.each([
  ['model: inherit', { model: null }],
  ['model: sonnet\neffort: max', { model: 'sonnet', thinking: 'high' }],
  ['model: anthropic/opus#low', { model: 'anthropic/opus', thinking: 'low' }],
  ['thinking: minimal', { thinking: 'low' }],
  ['description: a', { name: 'helper' }],
  ['name: 404', { name: '404' }],
  ['color: #f00\nmode: all\nhooks:\n  Stop: []\nargument-hint: [a] [b]\ngoals: x: y', { name: 'helper' }],
])('%j gives %j', (head, expected) => {
  expect(role(head)).toMatchObject(expected);
});

test.each([
  ['name: a\ntool: Read', /helper.md:3: "tool" is not a known key; did you mean "tools"\?/],
  ['description: Use when: x\nand more\nTool: Read', /:4: .*did you mean "tools"/],
  ['disalowedTools: Edit', /did you mean "disallowedTools"/],
  ['description: a\n  tools: Read', /:[23]: invalid YAML/],
  ['description: a\ntools:Read', /:3: invalid YAML/],
  ['description: a\ntools = Read', /:3: invalid YAML/],
  ['description: a\ndisallowed tools: Edit\ndisallowedTools: Bash', /:4: .*given twice/],
  ['tools:', /:2: "tools" is empty/],
  ['tools: Read\nTools: Bash', /"Tools" is given twice/],
  ['tools: {edit: maybe}', /:2: "tools.*" must be/],
  ['permission: {edit: never}', /allow, ask/],
  ['name: a\nThinking: lots', /:3: .* must be one of off, low, medium, high\./],
  ['kind: remote\nagent_card_url: https://example.com', /remote agent/],
])('%j is an error', (head, message) => {
  expect(() => role(head)).toThrow(message);
});

test('a file that is missing, unfinished, empty or too large is an error', () => {
  const folder = folderWith({
    'open.md': '---\nname: a\n',
    'empty.yaml': '',
    'big.yaml': 'x'.repeat(maxRoleBytes + 1),
  });
  expect(() => readRoleFile(join(folder, 'none.md'))).toThrow(/cannot be read/);
  expect(() => readRoleFile(join(folder, 'open.md'))).toThrow(/never ends/);
  expect(() => readRoleFile(join(folder, 'empty.yaml'))).toThrow(/neither a prompt/);
  expect(() => readRoleFile(join(folder, 'big.yaml'))).toThrow(/over 256 KB/);
});

test('a damaged character in the body does not stop a role', () => {
  expect(parseRole('---\nname: a\n---\nI\uFFFDC\n---\nmore', 'a.md').prompt).toBe('I\uFFFDC\n---\nmore');
});
