import { expect, test } from 'vitest';
import { parseHiveFile, parseTasksFile } from '../../lib/config/task-files.ts';

const tasks = (text: string) => parseTasksFile(text, 'tasks.yaml');
const task = (...lines: string[]) => tasks(`tasks:\n  - ${lines.join('\n    ')}\n`)[0];

test('what YAML would take for a number or a boolean stays as typed, and empty values are left out', () => {
  expect(
    task('instructions: 1.10', 'title: 404', 'exec: true', 'thinking: off', 'timeout: 90s', 'role:'),
  ).toStrictEqual({
    instructions: '1.10',
    title: '404',
    exec: 'true',
    thinking: 'off',
    timeout: 90_000,
  });
});

test('a byte-order mark and CRLF change nothing', () => {
  expect(tasks('\uFEFFtasks:\r\n  - instructions: |\r\n      One.\r\n      Two #2\r\n')).toEqual([
    { instructions: 'One.\nTwo #2' },
  ]);
});

test('comments that are plainly comments pass', () => {
  expect(task('instructions: Fix it. # soon', 'check: npm test # all of them', 'title: "#1"')).toEqual({
    instructions: 'Fix it.',
    check: 'npm test',
    title: '#1',
  });
  expect(task('instructions: Fix it  # soon')).toEqual({ instructions: 'Fix it' });
});

test('tasks can share settings through an anchor', () => {
  expect(tasks('tasks:\n  - &a {instructions: A, role: scout}\n  - {<<: *a, instructions: B}')[1]).toEqual({
    instructions: 'B',
    role: 'scout',
  });
});

test.each([
  [['instructions: Fix issue #12 in the parser'], /tasks.yaml:2: " #" starts a comment/],
  [['instructions: Count the # signs'], /" #" starts a comment/],
  [['instructions: #12 is broken'], /"tasks\[0\].instructions" has no value/],
  [['instructions: Fix this: the parser'], /:2: invalid YAML .* quotes/],
  [['instructions: a', 'check: ! grep TODO a'], /:3: .*"!".*quotes/],
  [['instructions: &more tests are needed'], /:2: .*"&".*quotes/],
  [['{instructions: Fix a, b and c}'], /quote text that has a comma/],
  [['title: a', 'instruction: b'], /:3: .*did you mean "instructions"/],
  [['title: a'], /:2: "tasks\[0\].instructions" has no value/],
  [['instructions: a', 'timeout: 10'], /:3: .*with its unit/],
  [['instructions: a', 'isolation: none'], /one of worktree, shared/],
  [['Fix the parser'], /its keys are instructions, title/],
])('%j is rejected with its cause', (lines, message) => {
  expect(() => task(...lines)).toThrow(message);
});

test('a file without tasks is rejected', () => {
  for (const text of ['', 'tasks:', 'tasks: []', '- instructions: a']) expect(() => tasks(text)).toThrow(/:1: .*tasks/);
});

test('a hive file', () => {
  const bees = 'bees:\n  - {name: db, focus: queries, timeout: 1m}\n  - {name: net, focus: calls, exec: ./probe.sh}\n';
  expect(parseHiveFile(`question: Why?\n${bees}`, 'hive.yaml')).toStrictEqual({
    question: 'Why?',
    bees: [
      { name: 'db', focus: 'queries', timeout: 60_000 },
      { name: 'net', focus: 'calls', exec: './probe.sh' },
    ],
  });
  expect(parseHiveFile(bees, 'hive.yaml')).not.toHaveProperty('question');
  expect(() => parseHiveFile(bees.replace('net', 'db'), 'hive.yaml')).toThrow(/:3: "bees\[1\].name" repeats/);
});
