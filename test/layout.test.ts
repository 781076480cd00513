import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { checkout } from './support/sandbox.ts';

const lib = join(checkout, 'lib');

test('code imports only from its own row of the table in docs/architecture.md, or from rows below', () => {
  const table = readFileSync(join(checkout, 'docs/architecture.md'), 'utf8').split('| Folder of `lib/`')[1];
  const rows = [...table.matchAll(/^\| (`[^|]+) \|/gm)].map(([, cell]) => cell.match(/\w+/g));
  expect(rows.flat().sort()).toEqual(readdirSync(lib).sort());
  const rowOf = (file) => rows.findIndex((folders) => folders.includes(file.split('/')[0]));
  const sources = readdirSync(lib, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const upward = sources.flatMap((file) => {
    const imports = readFileSync(join(lib, file), 'utf8').matchAll(/\bimport(?! type)\b[^;']*'(\.[^']*\.ts)'/g);
    const targets = [...imports].map(([, path]) => relative(lib, join(lib, dirname(file), path)));
    return targets.filter((target) => rowOf(target) < rowOf(file)).map((target) => `${file} imports ${target}`);
  });
  expect(upward).toEqual([]);
});
