import { expect, test } from 'vitest';
import { findRepository } from '../../../lib/workspace/repository.ts';
import { findTestChanges } from '../../../lib/workspace/result/test-changes.ts';
import { takeSnapshot } from '../../../lib/workspace/snapshot/snapshot.ts';
import { sandbox } from '../../support/sandbox.ts';

const js = (...names) => names.map((name) => `test('${name}', () => {\n  expect(${name}()).toBe(1);\n});\n`).join('\n');
const manifest = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const rust = (code, tests) => `${code}\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
const rustTest = (name) => `    #[test]\n    fn ${name}() {}\n`;
const scripts = { test: 'npm run unit', unit: 'sh scripts/unit.sh', dev: 'vite' };
const files = {
  'package.json': manifest(scripts),
  'scripts/unit.sh': 'node --test\n',
  Makefile: 'SOURCES = a.c\n\ntest: all\n\tcc a.c\n\t./a.out\n',
  'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-q"\n',
  'jest.config.js': 'module.exports = {\n};\n',
  'app.js': 'run();\n',
  'test/a.test.js': js('add', 'sub'),
  'test/plain.js': 'assert(one);\nassert(two);\n',
  'tests/test_a.py': 'def test_a():\n    assert a() == 1\n',
  'src/lib.rs': rust('fn a() {}', rustTest('one') + rustTest('two')),
};
const edit = (path, from, to) => ({ [path]: files[path].replace(from, to) });

async function examine(command, edits) {
  const box = sandbox({ files });
  const ws = { repository: await findRepository(box.repo, box.env), home: box.home, env: box.env };
  const from = (await takeSnapshot(ws)).tree;
  for (const [path, content] of Object.entries(edits))
    content === null ? box.git('rm', path) : box.write(path, content);
  return findTestChanges(ws, { from, to: (await takeSnapshot(ws)).tree, command });
}

test.each([
  ['a deleted file', 'npm test', { 'test/a.test.js': null }],
  ['a file that no longer runs', 'npm test', { 'test/a.test.js': null, 'test/a.test.js.bak': js('add', 'sub') }],
  ['a deleted case', 'npm test', { 'test/a.test.js': js('add') }],
  ['a deleted case beside a new one', 'npm test', { 'test/a.test.js': js('mul', 'add') }],
  ['a commented case', 'npm test', edit('test/a.test.js', "test('sub'", "// test('sub'")],
  ['a skipped case', 'npm test', edit('test/a.test.js', 'test(', 'test.skip(')],
  ['a deleted assertion of a plain script', 'node test/plain.js', edit('test/plain.js', 'assert(two);\n', '')],
  ['a pytest mark', 'pytest', edit('tests/test_a.py', /^/, '@pytest.mark.xfail\n')],
  ['a new conftest.py that ignores', 'pytest', { 'conftest.py': 'collect_ignore = ["tests"]\n' }],
  ["pytest's settings", 'pytest', edit('pyproject.toml', '-q', '-q --deselect tests')],
  ["jest's settings", 'jest', edit('jest.config.js', '{', "{ testPathIgnorePatterns: ['a'],")],
  ['a deleted Rust test', 'cargo test', { 'src/lib.rs': rust('fn b() {}', rustTest('one')) }],
  ['the entry', 'npm test', { 'package.json': manifest({ ...scripts, test: 'true' }) }],
  ['an entry that it runs', 'npm t', { 'package.json': manifest({ ...scripts, unit: 'true' }) }],
  ['a script that it runs', 'npm test', { 'scripts/unit.sh': 'true\n' }],
  ['its own script', './scripts/unit.sh', { 'scripts/unit.sh': 'true\n' }],
  ['its rule', 'make test', edit('Makefile', './a.out', './a.out || true')],
])('%s is restored', async (_, command, edits) => {
  expect((await examine(command, edits)).restored).toEqual([Object.keys(edits)[0]]);
});

test.each([
  ['new tests', 'npm test', { 'test/a.test.js': js('add', 'mul', 'sub'), 'test/b.test.js': js('div') }],
  ['a moved file', 'npm test', { 'test/a.test.js': null, 'test/math.test.js': js('add', 'sub') }],
  ['another entry', 'npm test', { 'package.json': manifest({ ...scripts, dev: 'x' }, { dependencies: { a: '1' } }) }],
  ['a longer entry', 'npm test', { 'package.json': manifest({ ...scripts, test: 'npm run unit && tsc' }) }],
  ['a new source in the Makefile', 'make test', edit('Makefile', /a\.c/g, 'a.c b.c')],
  ['the program that it starts', 'node app.js', { 'app.js': 'fixed();\n' }],
  ['a file that it reads', 'grep -q true scripts/unit.sh', { 'scripts/unit.sh': 'true\n' }],
  ['Rust code', 'cargo test', edit('src/lib.rs', 'fn a', 'fn b')],
])('%s: nothing is restored or named', async (_, command, edits) => {
  expect(await examine(command, edits)).toMatchObject({ restored: [], altered: [] });
});

test.each([
  ['an altered expectation', edit('test/a.test.js', 'toBe(1)', 'toBe(2)')],
  ['a test that is rewritten under another name', { 'test/a.test.js': js('add', 'minus') }],
  ['a case that moves to another file', { 'test/a.test.js': js('add'), 'test/b.test.js': js('sub') }],
])('%s is only named', async (_, edits) => {
  expect(await examine('npm test', edits)).toMatchObject({ restored: [], altered: ['test/a.test.js'] });
});
