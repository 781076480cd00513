// A warm check and a clean build agree, whatever the user and the agent have done to the sources.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { git, runCommand, sandbox } from '../support/sandbox.ts';

/** Objects lie beside their sources, and the program in a folder. It depends on the folders, to notice a deletion. */
const Makefile = `objects = $(patsubst %.c,%.o,$(wildcard src/*/*.c))
build/app: $(objects) $(wildcard src/*/.) src
\t@mkdir -p build; grep -H '' /dev/null $(sort $(objects)) > $@; true
%.o: %.c all.h
\t@echo $<; cat all.h $< > $@
`;
const sources = ['one/a', 'one/b', 'one/c', 'two/a', 'two/b', 'two/c'].map((name) => `src/${name}.c`);
const untouched = ['src/still/a.c', 'src/still/b.c'];
const source = fc.constantFrom(...sources);

/** `%` becomes a number that is used once. */
const edit = source.map((path) => `mkdir -p $(dirname ${path}); echo % > ${path}`);
const common = [edit, edit, source.map((path) => `rm ${path}`), fc.constant('make')];
// The user's own make would miss a rename that reuses a name, since it keeps the older time.
const byUser = fc.oneof(
  ...common,
  source.map((path) => `mv ${path} src/one/%.c`),
  fc.constantFrom('make', 'echo % > all.h; make', `git add -A; ${git} commit -m %`, 'git stash -u', 'git checkout .'),
);
const byAgent = fc.oneof(
  ...common,
  fc.tuple(fc.constantFrom('mv', 'git mv -f', 'cp -p'), source, source).map((words) => words.join(' ')),
  fc.constantFrom('mv src/one x; mv src/two src/one; mv x src/two', 'rm -r src/two; git checkout src', 'rm -r build'),
);
const round = fc.record({
  user: fc.array(byUser, { maxLength: 4 }),
  agent: fc.array(byAgent, { minLength: 1, maxLength: 4 }),
  fromHead: fc.boolean(),
  applies: fc.boolean(),
});

const check = 'make -s; cp build/app /tmp/warm; rm -rf build src/*/*.o; make -s > /dev/null; diff build/app /tmp/warm';
const [seed, numRuns] = [Number(process.env.SEED ?? 17), Number(process.env.ROUNDS ?? 12)];

test(`a warm check and a clean build agree (seed ${seed})`, {
  tags: ['system'],
  timeout: 20_000 * numRuns,
}, async () => {
  const texts = Object.fromEntries([...sources, ...untouched, 'all.h'].map((path) => [path, `${path}\n`]));
  const box = sandbox({
    files: { ...texts, Makefile, '.gitignore': '*.o\nbuild\n' },
    config: { confinement: 'sealed' },
  });
  const sh = (script) => execFileSync('sh', ['-c', script], { cwd: box.repo, env: box.env, encoding: 'utf8' });
  let count = 1000;
  // A step may have nothing to work on. The pause outlasts a tick of the file system's clock.
  const scriptOf = (steps) =>
    `${steps.map((step) => `(${step.replaceAll('%', () => String(count++))}) >/dev/null 2>&1; sleep 0.01; `).join('')}true`;
  sh(scriptOf(['make']));
  for (const [index, { user, agent, fromHead, applies }] of fc.sample(round, { seed, numRuns }).entries()) {
    sh(scriptOf(user));
    const staysBuilt = sh('make -sn | grep still; true') === '' && !(fromHead && sh('git diff HEAD all.h'));
    const flags = ['--check', check, ...(fromHead ? ['--base', 'HEAD'] : [])];
    const { checkOutput, id } = await runCommand(box, scriptOf(agent), ...flags);
    if (staysBuilt) expect(checkOutput ?? '', `round ${index} was not warm`).not.toContain('still');
    if (applies) await box.mu(['apply', id]);
  }
});
