import { expect, test } from 'vitest';
import { parseRole } from '../../lib/config/roles/parse.ts';

function read(head: string) {
  const warnings: string[] = [];
  const { tools } = parseRole(`---\nname: a\n${head}\n---\nYou help.`, 'a.md', (warning) => warnings.push(warning));
  return { tools, warnings };
}

test.each([
  ['disallowedTools: Wirte, Edti', /a.md:3: "disallowedTools" has "wirte".*did you mean "write"/],
  ['disallowed-tools: [Bsah]', /:3: .*did you mean "bash"/],
  ['deny: [edits]', /:3: "deny" .*did you mean "edit"/],
  ['tools: {wrte: false}', /did you mean "write"/],
  ['permission: {webfech: deny}', /did you mean "webfetch"/],
  ['permissionMode: plna', /did you mean "plan"/],
  ['dney: [edit]', /did you mean "disallowedTools"/],
])('the misspelt denial %j is an error', (head, message) => {
  expect(() => read(head)).toThrow(message);
});

test.each([
  'deny: [edit]',
  'denied_tools: Edit',
  'blocked-tools: [Write]',
  'disallowedTools: Edit(**)',
  'disallowedTools: Write/Edit',
  'disallowedTools: Ｗｒｉｔｅ，Ｅｄｉｔ',
  'permissionMode: Plan',
  'allow: [read]',
])('%j takes edit away', (head) => {
  expect(read(head).tools).not.toContain('edit');
  expect(read(head).warnings).toEqual([]);
});

test.each([
  ['tools: [read, serach]', /"serach" .* grants nothing; did you mean "search"/],
  ['tools: Read, glab', /"glab" .* grants nothing/],
  ['disallowedTools: Task', /"task" .* takes nothing away\./],
  ['disallowedTools: TodoWrite', /"todowrite" .* takes nothing away\./],
  ['permission: {codesearch: deny}', /"codesearch" .* takes nothing away\./],
  ['disallowedTools: Bash(rm *)', /some uses of "bash" takes nothing away/],
])('%j loads, with a warning', (head, warning) => {
  expect(read(head)).toMatchObject({
    tools: expect.arrayContaining(['read']),
    warnings: [expect.stringMatching(warning)],
  });
});
