// A check runs on what the patch delivers, and the result says what its exit code does not.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doing, runCommand, sandbox } from '../support/sandbox.ts';

const files = { 'a.txt': 'bad\n', '.gitignore': 'node_modules\n*.local\ngen\n', 'package.json': '{}\n' };
const retaining = { spares: { idle: '10m' } };

function withDependency(config = {}) {
  const box = sandbox({ files, config });
  box.write('node_modules/dep/index.js', 'bad\n');
  return box;
}

const failing = async (box, command, check, ...flags) =>
  (await box.json(['delegate', 'fix it', '--exec', command, '--check', check, ...flags], { exitCode: 1 }))[0];

for (const confinement of ['open', 'sealed'])
  describe(confinement, { tags: confinement === 'sealed' ? ['system'] : [] }, () => {
    test.each([
      [
        'an edit',
        'echo good > node_modules/dep/index.js',
        'grep -q good node_modules/dep/index.js',
        'node_modules/dep/index.js',
      ],
      ['a new package', 'mkdir node_modules/new', 'test -d node_modules/new', 'node_modules/new'],
      ['an ignored file', 'touch a.local', 'test -f a.local', 'a.local'],
    ])('%s that no patch delivers is out of its sight', async (_, command, check, path) => {
      const agent = await failing(withDependency({ confinement }), command, check);
      expect(agent).toMatchObject({ reason: 'check', check: { hidden: [path] } });
    });

    test('so is a file that only a global rule ignores', async () => {
      const box = sandbox({ files, config: { confinement } });
      box.write(join(box.env.HOME, '.config/git/ignore'), '*.sql\n');
      const { check, kept } = await failing(box, 'mkdir db; touch db/001.sql', 'test -f db/001.sql');
      expect([check.hidden, kept]).toEqual([['db/001.sql'], [expect.stringMatching(/001\.sql$/)]]);
    });

    test('the agent is told which, and has them back for its next turn', async () => {
      const box = withDependency({ confinement });
      const rules = [
        { match: 'failed its check', steps: [{ run: 'cp a.local a.txt; cat node_modules/dep/index.js' }] },
      ];
      const env = { SCRIPTED_RULES: box.write('../rules.json', JSON.stringify(rules)) };
      const task = doing({ run: 'echo good | tee a.local node_modules/dep/index.js' });
      const check = 'grep -q bad node_modules/dep/index.js && cat a.local a.txt 2>&1 | grep -q good';
      const flags = ['--check', check, '--permissions', 'yolo', '--allow', `write ${box.signals}`];
      const [{ report }] = await box.json(['delegate', task, ...flags], { env });
      expect(box.scriptedLog().findLast(({ type }) => type === 'prompt').text).toMatch(
        /a\.local\nnode_modules\/dep\/index/,
      );
      expect(report).toBe('good');
    });

    test("it sees the setup command's output, as setup left it", async () => {
      const box = withDependency({ confinement });
      const setup = `mkdir -p gen node_modules/own; echo setup | tee gen/file node_modules/own/file; echo >> $SIGNALS/setups`;
      const flags = ['--setup', setup, '--check', 'test "$(cat gen/file node_modules/own/file | uniq)" = setup'];
      await runCommand(box, 'mkdir node_modules/.cache; touch node_modules/.cache/x', ...flags);
      expect(box.read(box.signalPath('setups'))).toBe('\n');
      await runCommand(box, 'echo agent | tee gen/file node_modules/own/file', ...flags);
    });

    test('with a changed manifest, what the agent installed counts, and apply says to install', async () => {
      const box = withDependency({ confinement });
      await runCommand(box, 'mkdir node_modules/new; echo [] > package.json', '--check', 'test -d node_modules/new');
      expect((await box.mu(['apply', 1])).stdout).toContain('It changes package.json; install');
    });
  });

const suite = {
  'add.js': 'module.exports = (a, b) => a - b;\n',
  'test/add.test.js': "require('assert').equal(require('../add.js')(1, 2), 3);\n",
  'package.json': '{"scripts": {"test": "node --test"}}\n',
};

test.each([
  ['rm test/add.test.js', 'test/add.test.js', []],
  [`echo '{"scripts": {"test": "true"}}' > package.json`, 'package.json', []],
  ['rm test/add.test.js', 'test/add.test.js', ['--isolation', 'shared']],
])('after `%s` it is weakened', async (command, path, flags) => {
  const box = sandbox({ files: suite });
  const { state, check, patch } = await runCommand(box, command, '--check', 'npm test', ...flags);
  expect([state, check.weakened, patch.advice]).toEqual(['completed', [path], null]);
  expect((await box.mu(['show', 1])).stdout).toContain(`weakened: it fails with ${path} restored`);
});

test('--apply holds a weakened patch, and takes one that passes with its test restored', async () => {
  const box = sandbox({ files: suite });
  const flags = ['--check', 'node --test', '--apply'];
  const held = await box.mu(['delegate', 'fix it', '--exec', 'rm test/add.test.js', ...flags]);
  expect([held.exitCode, box.read('test/add.test.js')]).toEqual([5, suite['test/add.test.js']]);
  const fixed = await runCommand(box, 'rm test/add.test.js; sed -i s/-/+/ add.js', ...flags);
  expect(fixed).toMatchObject({ check: { weakened: [] }, patch: { applied: true } });
});

test('new tests and altered expectations cause no second run', async () => {
  const box = sandbox({ files: suite });
  const command = 'sed -i s/3/-1/ test/add.test.js; touch test/more.test.js';
  const { check } = await runCommand(box, command, '--check', 'echo >> $SIGNALS/runs; node --test', '--apply');
  expect([check.weakened, check.altered, box.read(box.signalPath('runs'))]).toEqual([[], ['test/add.test.js'], '\n']);
});

test.each(['false\ntrue', 'false && true\ntrue', '! true\ntrue', 'for x in false true; do\n$x\ndone'])(
  'a check of several lines fails when any line does: %j',
  async (check) => expect((await failing(sandbox(), 'true', check)).reason).toBe('check'),
);

test('and may still have here-documents, continued lines and comments', async () => {
  const check = '# first\ncd . &&\n  x=1\ngrep -q one <<END\none\nEND\nfalse || true\ntest \\\n  $x = 1\n';
  expect((await runCommand(sandbox(), 'true', '--check', check)).check.exitCode).toBe(0);
});

test.each([
  ['grep -q bad a.txt', false, 'passes', []],
  ['grep -q good a.txt', true, 'also fails', []],
  ['grep -q bad a.txt', false, 'passes', ['--isolation', 'shared']],
])('when `%s` fails, the result says how it fares without the patch', async (check, fails, words, flags) => {
  const box = sandbox({ files });
  expect((await failing(box, 'echo worse > a.txt', check, ...flags)).check.failsWithoutPatch).toBe(fails);
  expect((await box.mu(['show', 1])).stdout).toContain(`The check ${words} without the patch.`);
  expect((await box.mu(['diff', 1])).stdout).toContain('+worse');
});

test('a result shows a check only for the patch that it ran on', async () => {
  const box = sandbox({ files, config: retaining });
  await box.json(['delegate', doing({ write: 'a.txt', content: 'good' }), '--check', 'grep -q good a.txt']);
  await box.json([
    'resume',
    1,
    doing({ write: 'a.txt', content: 'bad' }, { say: 'broken' }, { hang: true }),
    '--detach',
  ]);
  await box.whenAgent(1, ({ recent }) => recent.includes('broken'));
  expect(await box.json(['show', 1])).toMatchObject([{ check: { exitCode: null } }]);
  expect(await box.json(['kill', 1])).toMatchObject([{ check: { exitCode: null } }]);
});

test('a check can use tmux', { tags: ['system'] }, async () => {
  expect((await runCommand(sandbox(), 'true', '--check', 'tmux new -d sleep 60')).check.exitCode).toBe(0);
});
