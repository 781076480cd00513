// A one-file edit and its check in a sealed agent, beside the same in the checkout and in a new worktree.
// COLD_SECONDS=2 shrinks the projects, for trying the benchmark itself.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, sandbox } from '../support/sandbox.ts';
import { atMost, clocked, faster, inTurns, median, ms, quiet, row, timed, timedMu } from './measure.ts';

const coldMs = 1000 * Number(process.env.COLD_SECONDS ?? 20);
const config = { confinement: 'sealed', spares: { idle: '10m' } };
const times = (count, text) => Array.from({ length: count }, (_, n) => text(n));
const lines = (count, text) => times(count, text).join('\n');

const cFile = (unit) => ({
  [`src/unit${unit}.c`]: lines(
    150,
    (n) => `int f${unit}_${n}(int *v, int k) { int s = 0; while (k--) s += v[k] % ${n + 3} * (s ^ k); return s; }`,
  ),
});
const cMain = { 'src/main.c': 'int main(void) { return 0; }\n' };

/** `top` gives the files that list the units. `edit` is a line for the file `edited`, with a number that is used once. */
const projects = {
  make: {
    check: 'make -j2',
    ignored: '*.o\napp\n',
    top: () => ({
      ...cMain,
      Makefile: 'CFLAGS = -O2\napp: $(patsubst %.c,%.o,$(wildcard src/*.c))\n\t$(CC) -o $@ $^\n',
    }),
    unit: cFile,
    edited: 'src/unit0.c',
    edit: (n) => `int edit${n};`,
  },
  CMake: {
    check: 'test -d build || cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release; cmake --build build -j2',
    ignored: 'build\n',
    top: (count) => ({
      ...cMain,
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app src/main.c\n${lines(count, (n) => `src/unit${n}.c`)})\n`,
    }),
    unit: cFile,
    edited: 'src/unit0.c',
    edit: (n) => `int edit${n};`,
  },
  cargo: {
    check: 'cargo build --offline -j2',
    ignored: 'target\n',
    top: () => ({ 'Cargo.toml': '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n' }),
    unit: (unit) => ({
      [`crates/unit${unit}/Cargo.toml`]: `[package]\nname = "unit${unit}"\nversion = "0.1.0"\nedition = "2021"\n`,
      [`crates/unit${unit}/src/lib.rs`]: lines(
        150,
        (n) => `pub fn f${n}(v: &[u64]) -> Vec<String> { v.iter().map(|x| (x + ${n}).to_string()).collect() }`,
      ),
    }),
    edited: 'crates/unit0/src/lib.rs',
    edit: (n) => `pub fn edit${n}() {}`,
  },
  'tsc -b': {
    check: `${join(checkout, 'node_modules/.bin/tsc')} -b`,
    ignored: 'dist\n*.tsbuildinfo\n',
    top: (count) => ({
      'tsconfig.json': JSON.stringify({ files: [], references: times(count, (n) => ({ path: `packages/unit${n}` })) }),
    }),
    unit: (unit) => ({
      [`packages/unit${unit}/tsconfig.json`]: JSON.stringify({
        compilerOptions: { composite: true, outDir: 'dist', rootDir: 'src', types: [] },
        include: ['src'],
      }),
      [`packages/unit${unit}/src/index.ts`]: lines(
        1000,
        (n) =>
          `export const f${n} = (v: { a${n}: number }[]) => v.map((x) => ({ ...x, b: x.a${n} })).filter((x) => x.b);`,
      ),
    }),
    edited: 'packages/unit0/src/index.ts',
    edit: (n) => `export const edit${n} = 1;`,
  },
};

test.each(Object.entries(projects))('an edit and its check with %s', async (name, project) => {
  const { check, ignored, top, unit, edited, edit } = project;
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') };
  const box = sandbox({ files: { '.gitignore': ignored }, config, env });
  const sh = (script) => timed(box, 'sh', ['-ec', script]);
  let units = 0;
  function grow(more) {
    const files = Object.assign(top(units + more), ...times(more, (n) => unit(units + n)));
    for (const [path, text] of Object.entries(files)) box.write(path, `${text}\n`);
    units += more;
    return sh(check);
  }
  // The second batch tells what a unit costs on this machine, and the margin is for what each build costs besides.
  grow(2);
  const batch = Math.ceil(coldMs / 2000) * 2;
  grow(Math.max(1, Math.ceil((1.15 * coldMs * batch) / grow(batch)) - units));
  box.git('add', '-A');
  box.git('commit', '-qm', 'Fill');

  let edits = 0;
  const editing = () => `echo '${edit(edits++)}' >> ${edited}`;
  const delegate = async () => {
    await quiet(box);
    return timedMu(box, ['delegate', 'edit it', '--exec', editing(), '--check', check]);
  };
  const first = await delegate();
  // The user's builds fall between the agents, so each agent has a generation to refresh.
  const [own, ours] = await inTurns(3, () => quiet(box).then(() => sh(`${editing()}; ${check}`)), delegate);
  const cold = sh(`git worktree add -q --detach ../by-hand; cd ../by-hand; ${editing()}; ${check}`);
  const allowed = 1.5 * own + 500;
  const verdict = `target at most ${ms(allowed)}${ours <= allowed ? '' : ', MISSED'}`;
  row(`${name}, ${units} units, beside the checkout (first use ${ms(first)})`, ms(ours), ms(own), verdict);
  faster(`${name}, beside a new worktree${cold < coldMs ? ' whose build is TOO SHORT' : ''}`, ours, cold, 10);
});

test('twelve agents with 300 MB of dependencies', async () => {
  const box = sandbox({ files: { '.gitignore': 'node_modules\n' }, config });
  const count = Math.min(15_000, 0.75 * coldMs);
  for (let n = 0; n < count; n++) box.write(`node_modules/package${n % 500}/file${n}.js`, randomBytes(20_000));
  const megabytes = (path) => Number.parseInt(execFileSync('du', ['-sk', path], { encoding: 'utf8' }), 10) / 1000;
  const [starts, sizes] = [[], []];
  for (let id = 1; id <= 12; id++) {
    await quiet(box);
    const command = 'test -f node_modules/package0/file0.js && echo ready && sleep 600';
    const start = async () => {
      await box.json(['delegate', 'wait', '--exec', command, '--detach']);
      await box.whenAgent(id, ({ recent }) => recent.includes('ready'));
    };
    starts.push(await clocked(start));
    if (id === 1 || id === 12) sizes.push(megabytes(box.home));
  }
  expect((await box.json(['ls'])).filter(({ state }) => state === 'running')).toHaveLength(12);
  const inMegabytes = (value) => `${value.toFixed(1)} MB`;
  atMost('Disk for 12 agents', sizes[1], megabytes(join(box.repo, 'node_modules')), 1.3, inMegabytes);
  const each = (sizes[1] - sizes[0]) / 11;
  const verdict = `each adds ${inMegabytes(each)}; target no copying${each < 1 ? '' : ', MISSED'}`;
  row('Starting the 2nd to 12th, beside the first', ms(median(starts.slice(1))), ms(starts[0]), verdict);
});
