import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as queue from '../../lib/workflows/land/queue.ts';
import { outcomeOf } from '../../lib/workflows/land/result.ts';
import { step } from '../../lib/workflows/land/step.ts';
import { agent, effect, mark, start, stateWith } from './states.ts';

const base = { tree: 'base' };
const [green, red] = [0, 1].map((exitCode) => ({ command: 'test', folder: '', exitCode, output: '' }));
const patch = (id, more = {}) => ({ id, run: 'r1', label: '', needs: [], check: null, proven: false, ...more });
const planOf = (patches, more = {}) => ({ patches, checks: [green], repair: true, worker: {}, branch: null, ...more });
const merged = (...ids) => ids.map((id) => ({ id, to: '', tree: '', relocked: [] }));
const fault = (id, more = {}) => ({ id, outcome: 'check', why: 'It fails', ...more });
const repair = (id, attempts, holds = []) => ({ id, by: { run: 'r1', id }, attempts, holds, why: 'It fails' });
const queueOf = (plan, own = {}): any => ({ plan, own: { ...queue.emptyQueue(), base, rounds: 1, ...own } });

const four = planOf([1, 2, 3, 4].map((id) => patch(id)));
const diamond = planOf([patch(1), patch(2, { needs: [1] }), patch(3, { needs: [1] }), patch(4, { needs: [1, 2, 3] })]);
const tries = (...ids) => ({ type: 'try', ids });
const three = { accepted: merged(1, 2, 3) };

test.each([
  ['looks at the files first', four, { base: null }, { type: 'look' }],
  ['tries all together', four, {}, tries(1, 2, 3, 4)],
  ['leaves out what the files have', four, { present: [1, 3] }, tries(2, 4)],
  ['checks the files before it bisects', four, { suspects: [1, 2, 3, 4] }, { type: 'checkBase' }],
  ['tries half of the suspects', four, { suspects: [1, 2, 3, 4], baseline: 'green' }, tries(1, 2)],
  [
    'on red files, tries a patch that has passed',
    planOf([patch(1), patch(2, { proven: true })]),
    { suspects: [1, 2], baseline: red },
    tries(2),
  ],
  ['tries the rest before any repair', four, { accepted: merged(1), faults: [fault(2)] }, tries(3, 4)],
  ['repairs last', four, { ...three, faults: [fault(4)] }, { type: 'repair', id: 4 }],
  ['tries a repaired patch after the others', four, { repairs: [repair(1, 1)] }, tries(2, 3, 4, 1)],
  ['repairs twice at most', four, { ...three, faults: [fault(4)], repairs: [repair(4, 2)] }, { type: 'deliver' }],
  ['repairs no held patch', four, { ...three, faults: [fault(4, { isFinal: true })] }, { type: 'deliver' }],
  ['asks no model with --no-repair', { ...four, repair: false }, { ...three, faults: [fault(4)] }, { type: 'deliver' }],
  [
    'needs a worker for a command',
    planOf([patch(1, { command: true })], { worker: null }),
    { faults: [fault(1)] },
    { type: 'deliver' },
  ],
  ['takes a graph by its last patch', diamond, {}, tries(4)],
  ['keeps the ancestors of a patch in repair', diamond, { faults: [fault(4)] }, { type: 'repair', id: 4 }],
  ['falls back on them', diamond, { faults: [fault(4)], repairs: [repair(4, 2, [1, 2, 3])] }, tries(2, 3)],
  ['waits for a need that a repaired patch does not hold', diamond, { repairs: [repair(4, 1, [3])] }, tries(2)],
])('the queue %s', (_, plan, own, move) => {
  expect(queue.nextMove(queueOf(plan, own))).toEqual(move);
});

test.each([
  ['marks its phase', {}, [mark({ phase: 'merging and checking' })]],
  ['starts its move', { run: { phase: 'merging and checking' } }, [effect('try')]],
  [
    'starts a worker while an effect waits for it',
    { busy: true, agents: [agent(5, 'repair:1', 'queued')] },
    [start(5)],
  ],
  ['finds out what has happened before it stops', { run: { ending: 'killed' } }, [effect('stop')]],
  ['finishes', { own: queueOf(four, { end: { why: null } }).own }, [{ type: 'finish' }]],
])('the step %s', (_, more, actions) => {
  expect(step(stateWith({ ...queueOf(four), ...more }) as any)).toMatchObject(actions);
});

/** Plays the queue against a check that is a function of the patches in the files. A repair mends a patch in `mendable`. */
function play(plan, passes, { mendable = [] as number[], changesAt = [] as number[] } = {}) {
  const state = queueOf(plan, { base: null, rounds: 0 });
  const mended = new Set();
  let [runs, repairs, delivered] = [0, 0, undefined as number[] | undefined];
  const passed: string[] = [];
  const check = (ids) => {
    runs++;
    if (!passes(new Set([...ids].filter((id) => !mended.has(id))))) return red;
    passed.push(`${state.own.rounds} ${[...ids].sort()}`);
    return green;
  };
  const moves = {
    look: () => queue.afterLook(state, base as any, []),
    checkBase: () => queue.afterBaseCheck(state, check([])),
    try: ({ ids }) =>
      queue.afterTrial(state, ids, { merged: merged(...ids), faults: [], checked: check(queue.included(state, ids)) }),
    repair({ id }) {
      repairs++;
      if (mendable.includes(id)) mended.add(id);
      const holds = queue.heldBy(state, id).filter((need) => !queue.included(state).has(need));
      return queue.afterRepair(
        state,
        id,
        repair(id, (queue.withId<any>(state.own.repairs, id)?.attempts ?? 0) + 1, holds) as any,
      );
    },
    deliver() {
      if (changesAt.includes(state.own.rounds)) return queue.afterRefusal(state);
      delivered = [...queue.included(state)].sort();
      return { end: { why: null } };
    },
  };
  for (let count = 0; !state.own.end; count++) {
    if (count > 1000) throw new Error('It does not end.');
    const move = queue.nextMove(state);
    state.own = { ...state.own, ...moves[move.type](move as any) };
  }
  const hasPassed = !delivered?.length || passed.includes(`${state.own.rounds} ${delivered}`);
  return { runs, repairs, delivered: delivered ?? [], hasPassed, patches: outcomeOf(state, 'r2').patches };
}

describe('sixteen patches', () => {
  const ids = Array.from({ length: 16 }, (_, index) => index + 1);
  const sixteen = planOf(
    ids.map((id) => patch(id)),
    { repair: false },
  );

  test('land with one run of the check', () => {
    expect(play(sixteen, () => true).runs).toBe(1);
  });

  test.each(ids)('land without a bad patch %i in at most seven', (bad) => {
    const { runs, delivered } = play(sixteen, (files) => !files.has(bad));
    expect(runs).toBeLessThanOrEqual(7);
    expect(new Set(delivered)).toEqual(new Set(ids.filter((id) => id !== bad)));
  });
});

test('whatever the graph, the check and the repairs, the queue ends, and delivers only what has passed, with its needs', () => {
  const some = fc.uniqueArray(fc.integer({ min: 1, max: 8 }), { maxLength: 2 });
  const tasks = fc.array(fc.record({ parents: some, proven: fc.boolean() }), { minLength: 1, maxLength: 8 });
  const clauses = fc.array(fc.record({ with: some, without: some }), { maxLength: 3 });
  const world = fc.record({ mendable: some, changesAt: fc.subarray([1, 2, 3, 4, 5]) });
  const property = fc.property(tasks, clauses, fc.boolean(), world, (graph, failures, mayRepair, events) => {
    const patches: any[] = [];
    for (const { parents, proven } of graph) {
      const needs = parents.flatMap((id) => (patches[id - 1] ? [...patches[id - 1].needs, id] : []));
      patches.push(patch(patches.length + 1, { proven, needs: [...new Set(needs)].sort() }));
    }
    const passes = (files) =>
      !failures.some((one) => one.with.every((id) => files.has(id)) && !one.without.some((id) => files.has(id)));
    const {
      delivered,
      hasPassed,
      repairs,
      patches: told,
    } = play(planOf(patches, { repair: mayRepair }), passes, events);
    expect(hasPassed).toBe(true);
    expect(repairs).toBeLessThanOrEqual(mayRepair ? 2 * patches.length : 0);
    expect(delivered).toEqual(expect.arrayContaining(delivered.flatMap((id) => patches[id - 1].needs)));
    expect(told.filter(({ outcome }) => /landed|repaired/.test(outcome)).map(({ id }) => id)).toEqual(delivered);
    for (const { id, detail } of told) if (!delivered.includes(id)) expect(detail).toContain('`mu ');
  });
  fc.assert(property, { seed: 19, numRuns: 2000 });
});
