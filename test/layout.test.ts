import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { checkout } from './support/sandbox.ts';

const lib = join(checkout, 'lib');
const sources = readdirSync(lib, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));

/** The files that a file of lib/ imports or exports from, at once or on demand. */
function importsOf(file, { types }) {
  const found = readFileSync(join(lib, file), 'utf8').matchAll(
    /\b(?:import|export(?= [{*t]))( type)?\b[^;']*'(\.[^']*\.ts)'/g,
  );
  return [...found].flatMap(([, type, path]) => (type && !types ? [] : relative(lib, join(lib, dirname(file), path))));
}

/** Every file that `start` leads to, each with the shortest way there. */
function reachedFrom(start, imports) {
  const ways = new Map(imports.get(start).map((file) => [file, [start, file]]));
  for (const [file, way] of ways)
    for (const next of imports.get(file)) if (!ways.has(next)) ways.set(next, [...way, next]);
  return ways;
}

const allImports = new Map(sources.map((file) => [file, importsOf(file, { types: true })]));
const codeImports = new Map(sources.map((file) => [file, importsOf(file, { types: false })]));

test('code imports only from its own row of the table in docs/architecture.md, or from rows below', () => {
  const table = readFileSync(join(checkout, 'docs/architecture.md'), 'utf8').split('| Folder of `lib/`')[1];
  const rows = [...table.matchAll(/^\| (`[^|]+) \|/gm)].map(([, cell]) => cell.match(/\w+/g));
  expect(rows.flat().sort()).toEqual(readdirSync(lib).sort());
  const rowOf = (file) => rows.findIndex((folders) => folders.includes(file.split('/')[0]));
  const upward = [...codeImports].flatMap(([file, targets]) =>
    targets.filter((target) => rowOf(target) < rowOf(file)).map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('no file imports itself through others, types included', () => {
  expect(sources.flatMap((file) => reachedFrom(file, allImports).get(file)?.join(' → ') ?? [])).toEqual([]);
});

test('the supervisor, the store and the agent reach a kind of run only through the registry', () => {
  const direct = sources
    .filter((file) => /^(supervisor|store|agent)\//.test(file))
    .filter((file) => allImports.get(file).some((target) => /^workflows\/\w+\//.test(target)));
  expect(direct).toEqual([]);
});

test('the command line has no planner in it', () => {
  const reached = reachedFrom('cli/main.ts', codeImports);
  const planners = [...reached].filter(([file]) => /^workflows\/.*(index|plan|plan-context)\.ts$/.test(file));
  expect(reached.has('workflows/hive/stored.ts')).toBe(true);
  expect(planners.map(([, way]) => way.join(' → '))).toEqual([]);
});
