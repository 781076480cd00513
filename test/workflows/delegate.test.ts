import { expect, test } from 'vitest';
import { agentsToRetry } from '../../lib/workflows/delegate/retry.ts';
import { step } from '../../lib/workflows/delegate/step.ts';
import { add, agent, background, mark, spec, start, stateWith } from './states.ts';

const tasks = [1, 2, 3].map((id) => ({ spec: spec(`task:${id}`), instructions: `do ${id}`, lessons: [] }));
const plan = { tasks, background, jobs: 2 };
/** Each argument has the numbers of the tasks that one task needs. */
const graph = (...needs) => ({
  plan: {
    ...plan,
    tasks: needs.map((some, at) => ({ spec: spec(`task:${at + 1}`, { needs: some.map((id) => `task:${id}`) }) })),
  },
});
const chain = graph([], [1], [2]);
const diamond = graph([], [1], [1], [2, 3]);
const reporting = (report) => ({ state: 'completed', report });
const agentsIn = (states) =>
  states.map((one, index) => agent(index + 1, `task:${index + 1}`, one.state ?? one, one.state ? one : {}));
const noQuota = { state: 'failed', reason: 'quota' };
const held = 'claude is out of quota';
const cancel = (id) => ({ type: 'end', agent: id, outcome: { state: 'cancelled' } });

test.each([
  ['adds the tasks that have no agent', ['running'], {}, [add('task:2', { brief: 'do 2\n' }), add('task:3')]],
  ['starts as many as --jobs', ['queued', 'queued', 'queued'], {}, [start(1), start(2)]],
  ['waits while all places are taken', ['running', 'starting', 'queued'], {}, []],
  ['gives the place of one that waits for a person to the next', ['running', 'waiting', 'queued'], {}, [start(3)]],
  ['goes on after a failure', ['failed', 'running', 'queued'], {}, [start(3)]],
  ['holds the queue when a backend has no quota', [noQuota, 'running', 'queued'], {}, [mark({ held })]],
  ['finishes with its held tasks queued', [noQuota, 'completed', 'queued'], { run: { held } }, [{ type: 'finish' }]],
  [
    'starts a task on another backend although held',
    [noQuota, 'queued', { state: 'queued', backend: 'codex' }],
    { run: { held } },
    [start(3)],
  ],
  ['holds nothing if agents can fail over', [noQuota, 'running', 'queued'], { canFailOver: true }, [start(3)]],
  ['waits for the judge', ['completed', 'completed', 'completed'], { judging: true }, []],
  [
    'asks for a spare like its last completed agent',
    ['completed', 'completed', 'failed'],
    {},
    [{ type: 'finish', spareLike: 2 }],
  ],
  ['as a chain, runs one step at a time', ['running', 'queued', 'queued'], chain, []],
  [
    'as a chain, hands on the files and the last report',
    ['completed', { state: 'completed', report: 'plugh' }, 'queued'],
    chain,
    [{ ...start(3), chain: expect.arrayContaining([1, 2]), sequel: expect.stringContaining('plugh') }],
  ],
  ['as a chain, cancels the steps after a failure', ['failed', 'queued', 'queued'], chain, [cancel(2), cancel(3)]],
  [
    'starts only the root of a diamond',
    ['queued', 'queued', 'queued', 'queued'],
    diamond,
    [{ ...start(1), chain: [] }],
  ],
  ['starts both sides of a diamond', ['completed', 'queued', 'queued', 'queued'], diamond, [start(2), start(3)]],
  ['waits for all that a task needs', ['completed', 'running', 'completed', 'queued'], diamond, []],
  [
    'hands on the reports of all needs, and no others',
    [reporting('root'), { ...reporting('left'), chain: [1] }, { ...reporting('right'), chain: [1] }, 'queued'],
    diamond,
    [{ ...start(4), chain: [1, 2, 3], sequel: expect.stringMatching(/^(?!.*root).*left.*right/s) }],
  ],
  [
    'cancels only what depends on a failure',
    ['completed', 'failed', 'queued', 'queued'],
    diamond,
    [cancel(4), start(3)],
  ],
  ['takes tasks in any order', ['queued', 'queued', 'queued'], graph([2], [3], []), [start(3)]],
  [
    'starts the longest line first',
    ['queued', 'queued', 'queued', 'queued'],
    graph([], [], [], [3]),
    [start(3), start(1)],
  ],
  [
    'leaves a task that stands alone out of any lineage',
    ['queued'],
    graph([]),
    [expect.not.objectContaining({ chain: [] })],
  ],
  [
    'holds what needs an agent without quota, failover or not',
    [noQuota, 'queued', 'queued'],
    { ...chain, canFailOver: true },
    [mark({ held })],
  ],
])('a delegation %s', (_, states, more, actions) => {
  expect(step(stateWith({ plan, agents: agentsIn(states), ...more }))).toMatchObject(actions);
});

const failedAt = (finishedAt) => ({ state: 'failed', runner: 'a', finishedAt });
const cancelledAt = (finishedAt, more = {}) => ({ state: 'cancelled', finishedAt, ...more });

test.each([
  ['failed tasks, and no cancelled one', [failedAt(1), cancelledAt(2, { detail: 'Any text.' }), 'completed'], {}, [1]],
  [
    'what the end of the whole run cancelled, unless dropped',
    ['completed', 'cancelled', cancelledAt(1, { dropped: true })],
    { run: { ending: 'killed' } },
    [2],
  ],
  ['no new agents for held tasks', [noQuota, 'queued', 'queued'], { run: { held } }, [1]],
  ['none for the held steps of a chain', ['completed', noQuota, 'queued'], { ...chain, run: { held } }, [2]],
  ['no side of a diamond that completed', ['completed', failedAt(1), 'completed', cancelledAt(1)], diamond, [2, 4]],
  [
    'what fell with an agent that has since been resumed',
    [
      {
        state: 'completed',
        finishedAt: 5,
        stretches: [
          [0, 1],
          [4, 5],
        ],
      },
      cancelledAt(2),
      cancelledAt(2),
    ],
    chain,
    [2, 3],
  ],
  ['the steps that fell with their chain', [failedAt(1), cancelledAt(2), cancelledAt(2)], chain, [1, 2, 3]],
  ['no step that a person had cancelled before', [failedAt(2), cancelledAt(3), cancelledAt(1)], chain, [1, 2]],
])('a retry takes %s', (_, states, more, ids) => {
  expect(agentsToRetry(stateWith({ plan, agents: agentsIn(states), ...more })).map(({ id }) => id)).toEqual(ids);
});
