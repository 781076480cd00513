import { expect, test } from 'vitest';
import { defuse, parseFindings } from '../../lib/workflows/review/findings.ts';

const findings = [
  ['src/a.ts:12: P1 it leaks', 'src/a.ts'],
  ['- **src/a.ts:12: P1** it leaks', 'src/a.ts'],
  ['1. `src/a.ts:12-15` [p1] it leaks', 'src/a.ts'],
  ['### **`src/a.ts:12`**: **P1** — it leaks', 'src/a.ts'],
  ['**src/a.ts:12:4: P1 it leaks**', 'src/a.ts'],
  ['_src/a.ts:12: P1 it leaks_', 'src/a.ts'],
  ['[P1] src/a.ts:12: it leaks', 'src/a.ts'],
  ['Finding 2: [src/a.ts:12](/tmp/src/a.ts#L12): P1: it leaks\r', 'src/a.ts'],
  ['my docs/read me.md:12: P1 it leaks', 'my docs/read me.md'],
  ['The tests did not run, but src/a.ts:12: P1 it leaks', 'src/a.ts'],
  ['app/[id]/(x).tsx:12: P1 it leaks', 'app/[id]/(x).tsx'],
  ['- __init__.py:12: P1 it leaks', './__init__.py'],
];

test.each(findings)('reads %s', (line, path) => {
  expect(parseFindings(`Intro\n${line}\n  first\n    second\n`)).toEqual([
    { path, line: 12, priority: 'P1', claim: 'it leaks', evidence: 'first\n  second' },
  ]);
  expect(parseFindings(defuse(line))).toBeUndefined();
});

test.each(['NO FINDINGS', '## **No findings.** I ran no tests.', 'Result: `no findings`'])('%s is clean', (line) => {
  expect(parseFindings(line)).toEqual([]);
  expect(parseFindings(defuse(line))).toBeUndefined();
});

test.each(['', 'Looks good.', 'No findings yet, I will go on', 'a.ts:3: P7 odd', 'a.ts:3: P1', ' '.repeat(1e5)])(
  'answer %# is unreadable',
  (answer) => expect(parseFindings(answer)).toBeUndefined(),
);
