import { expect, test } from 'vitest';
import { parseTasksFile } from '../../lib/config/task-files.ts';

const fileOf = (...tasks) => `tasks:\n${tasks.map((task) => `  - {instructions: Do it., ${task}}\n`).join('')}`;

test('a need may be listed later, and one needs no list', () => {
  const tasks = parseTasksFile(fileOf('title: api, needs: 404', 'title: 404'), 'plan.yaml');
  expect(tasks.map(({ needs }) => needs)).toEqual([['404'], undefined]);
});

test('a need matches a title that only differs in how its accents and spaces are encoded', () => {
  expect(parseTasksFile(fileOf('title: caf\u00e9 menu', 'needs: ["cafe\u0301\u00a0menu"]'), 'plan.yaml')).toHaveLength(
    2,
  );
});

test.each([
  [
    'a misspelt name',
    ['title: schema', 'needs: [shema]'],
    /plan.yaml:3: .*"shema", the title of no task; did you mean "schema"/,
  ],
  ['an unknown name', ['title: schema', 'needs: [1]'], /plan.yaml:3: .*the titles are "schema"/],
  ['names with no list', ['title: a', 'title: b', 'needs: "a, b"'], /plan.yaml:4: .*needs: \[a, b\]/],
  ['an ambiguous name', ['title: a', 'title: a', 'needs: [a]'], /plan.yaml:4: .*several tasks/],
  ['a task that needs itself', ['title: a, needs: [a]'], /plan.yaml:2: .*cycle: "a" needs "a"/],
  [
    'a cycle',
    ['title: x, needs: [a]', 'title: a, needs: [b]', 'title: b, needs: [c]', 'title: c, needs: [a]'],
    /plan.yaml:5: .*cycle: "c" needs "a" needs "b" needs "c"/,
  ],
])('%s is refused with its line', (_, tasks, message) => {
  expect(() => parseTasksFile(fileOf(...tasks), 'plan.yaml')).toThrow(message);
});
