// Kills the CLI, the supervisor, runners, backends and all of them at once, at random instants of a landing.
// LANDING_ROUNDS sets how many rounds run, and CHAOS_SEED the first seed.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { delegateAll, noBad, outcomes, withRules } from '../support/landing.ts';
import { parseLines, until } from '../support/sandbox.ts';

const [firstSeed, rounds] = [Number(process.env.CHAOS_SEED ?? 1), Number(process.env.LANDING_ROUNDS ?? 20)];
const victims = {
  cli: / (land|wait) /,
  supervisor: /supervisor\.cjs/,
  runner: /runner\.cjs/,
  backend: /^\S+ \S+scripted-agent\.js/,
};
const share = fc.integer({ min: 0, max: 1000 }).map((n) => n / 1000);
const plans = fc.record({
  kills: fc.array(fc.record({ victim: fc.constantFrom(...Object.keys(victims), 'supervisor', 'all'), at: share }), {
    minLength: 1,
    maxLength: 3,
  }),
  onBranch: fc.constantFrom(false, false, true),
  /** Delivering takes too small a share of the time to be hit by chance. */
  deliveryKilledAfterMs: fc.nat(150),
});
const rules = [
  { match: 'They fail the check|cut short', steps: [{ write: 'bad.txt', content: 'mended\n' }, { say: 'Mended.' }] },
  { match: 'Add a file', steps: [{ write: 'bad.txt', content: 'BAD\n' }] },
];
const manyFiles = 'mkdir many; for n in $(seq 200); do echo $n > many/$n; done';

let usualMs = 2000;
const tally: Record<string, number> = {};

async function kill(box, victim, as = victim) {
  const found = box.processes().filter(({ command }) => victim === 'all' || victims[victim].test(command));
  if (found.length === 0) return;
  tally[as] = (tally[as] ?? 0) + 1;
  if (victim === 'all') return box.killAll();
  try {
    process.kill(found[0].pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}

test.each(Array.from({ length: rounds }, (_, n) => firstSeed + n))('seed %i', async (seed) => {
  const [{ kills, onBranch, deliveryKilledAfterMs }] = fc.sample(plans, { seed, numRuns: 1, unbiased: true });
  const box = withRules(rules, { without: seed % 2 ? ['bwrap'] : [] });
  await delegateAll(box, [manyFiles, { instructions: 'Add a file.', role: 'worker' }, 'echo 3 > c.txt']);
  box.write('a.txt', "the user's work\n");
  const check = `test -n "$SIGNALS" && ${noBad}`;
  await box.json(['land', 'r1', '--detach', '--check', check, ...(onBranch ? ['--branch', 'work'] : [])]);
  const folder = join(box.home, 'runs/r2');
  const began = Date.now();
  const waiting = box.mu(['wait', 'r2']);
  const record = () => JSON.parse(box.read(join(folder, 'run.json')));
  const delivering = until(folder, () => existsSync(join(folder, 'patch')) || record().finishedAt).then(async () => {
    usualMs = 0.7 * usualMs + 0.3 * (Date.now() - began);
    await pause(deliveryKilledAfterMs);
    await kill(box, 'supervisor', record().finishedAt ? 'supervisor' : 'delivery');
  });
  await Promise.all(kills.map(({ victim, at }) => pause(at * usualMs).then(() => kill(box, victim))));
  await waiting;
  const [waited] = await Promise.all([box.mu(['wait', 'r2', '--json', '--timeout', '90s']), delivering]);

  const [result] = parseLines(waited.stdout);
  // Two kills can use up both attempts at a repair.
  const mayFail = kills.filter(({ victim }) => victim !== 'cli' && victim !== 'supervisor').length > 1;
  const isRepaired = !mayFail || result.patches[1].outcome === 'repaired';
  expect(outcomes(result), waited.stdout).toEqual(['landed', isRepaired ? 'repaired' : 'check', 'landed']);
  expect(waited.exitCode).toBe(isRepaired ? 0 : 5);
  if (onBranch) expect(box.git('rev-list', '--count', 'main..work')).toBe(isRepaired ? '3\n' : '2\n');
  else {
    const files = [readdirSync(join(box.repo, 'many')).length, box.read('bad.txt'), box.read('c.txt')];
    expect(files).toEqual([200, isRepaired ? 'mended\n' : undefined, '3\n']);
    expect((await box.json(['show', 'r1'])).map(({ patch }) => patch.applied)).toEqual([true, isRepaired, true]);
    await box.json(['apply', 'r2', '--undo']);
  }
  expect([box.git('status', '--porcelain', '--ignored'), box.read('a.txt')]).toEqual([
    ' M a.txt\n',
    "the user's work\n",
  ]);
});

afterAll(() => console.log('Kills during landings:', tally));
