/** @module-tag system */
// Random patches, checks and edits by the user while the check runs. SEED and ROUNDS choose other cases.
import { execSync, spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { delegateAll } from '../support/landing.ts';
import { parseLines, sandbox } from '../support/sandbox.ts';

const [firstSeed, rounds] = [Number(process.env.SEED ?? 1), Number(process.env.ROUNDS ?? 8)];
const lines = `${Array.from({ length: 12 }, (_, n) => n).join('\n')}\n`;

const edit = fc.record({
  kind: fc.constantFrom('line', 'line', 'line', 'add', 'move'),
  file: fc.constantFrom('a', 'b'),
  at: fc.nat(3),
});
const words = ['p0', 'p1', 'p2', 'p3', 'p4', 'u0', 'u1'];
const cases = fc.record({
  patches: fc.array(fc.record({ edit, needs: fc.option(fc.nat(4), { freq: 2 }) }), { minLength: 2, maxLength: 5 }),
  /** The check fails where the files have all the words of one of these. */
  clauses: fc.array(fc.subarray(words, { minLength: 1, maxLength: 2 }), { maxLength: 3 }),
  usersEdits: fc.array(fc.record({ edit, duringRun: fc.integer({ min: 1, max: 3 }) }), { maxLength: 2 }),
});

/** A shell command that leaves `word` in the files, whatever they are. */
function commandFor({ kind, file, at }, word) {
  if (kind === 'add') return `echo ${word} >> new${at}.txt`;
  if (kind === 'move') return `{ mv ${file}.txt moved${at}.txt || true; } 2>/dev/null; echo ${word} > ${word}.txt`;
  return `sed -i '${3 * at + 1}s/$/ ${word}/' ${file}.txt 2>/dev/null || echo ${word} > ${word}.txt`;
}

const digest = 'grep -r "" --include=*.txt . | sort | cksum';
const sh = (cwd, command) => execSync(command, { cwd, encoding: 'utf8' });

test.each(Array.from({ length: rounds }, (_, n) => firstSeed + n))(
  'the checkout is untouched or green: seed %i',
  async (seed) => {
    const [{ patches, clauses, usersEdits }] = fc.sample(cases, { seed, numRuns: 1, unbiased: true });
    const box = sandbox({
      files: { 'a.txt': lines, 'b.txt': lines.replace(/^/gm, 'b') },
      config: { confinement: 'off' },
    });
    const tasks = patches.map(({ edit, needs }, index) => ({
      exec: commandFor(edit, `p${index}`),
      needs: needs !== null && needs < index ? [`t${needs + 1}`] : [],
    }));
    await delegateAll(box, tasks);

    // The same edits go into a copy, which shows what the user's files are without any patch.
    const untouched = join(box.root, 'untouched');
    cpSync(box.repo, untouched, { recursive: true });
    const has = (word) => `grep -rqw ${word} --include=*.txt .`;
    const verdict = clauses.map((all) => `if ${all.map(has).join(' && ')}; then exit 1; fi`).join('\n');
    const editing = usersEdits.map(
      ({ edit, duringRun }, index) =>
        `if [ $run = ${duringRun} ]; then for folder in ${box.repo} ${untouched}; do (cd $folder; ${commandFor(edit, `u${index}`)}); done; fi`,
    );
    const script = [
      'echo >> $SIGNALS/runs; run=$(wc -l < $SIGNALS/runs)',
      ...editing,
      verdict,
      `${digest} >> $SIGNALS/passed`,
    ];
    const check = `sh ${box.write('../check.sh', script.join('\n'))}`;
    const { stdout, stderr, exitCode } = await box.mu(['land', 'r1', '--no-repair', '--check', check, '--json']);

    const [result] = parseLines(stdout);
    const landed = result.patches.filter(({ outcome }) => outcome === 'landed').map(({ id }) => `p${id - 1}`);
    expect(exitCode, stderr).toBe(landed.length === patches.length ? 0 : 5);
    const found = words.filter((word) => spawnSync('sh', ['-c', has(word)], { cwd: box.repo }).status === 0);
    expect(found.filter((word) => word.startsWith('p'))).toEqual(landed.sort());
    if (landed.length > 0) {
      expect(box.read(box.signalPath('passed')).split(/(?<=\n)/)).toContain(sh(box.repo, digest));
      expect(spawnSync('sh', ['-c', verdict], { cwd: box.repo }).status).toBe(0);
      await box.json(['apply', result.run, '--undo']);
    }
    expect(sh(box.repo, digest)).toBe(sh(untouched, digest));
  },
);
