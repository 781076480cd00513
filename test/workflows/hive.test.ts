import { expect, test } from 'vitest';
import { step } from '../../lib/workflows/hive/step.ts';
import { add, agent, background, mark, spec, start, stateWith } from './states.ts';

const plan = {
  question: 'Why?',
  bees: [spec('bee:db'), spec('bee:net')],
  template: spec(''),
  background,
  lessons: [],
  verifyAfterMs: 500,
};
const proposed = { ...plan, bees: 2 };
const bees = (state, more = {}) => [agent(1, 'bee:db', state, more), agent(2, 'bee:net', state, more)];
const dispute = [{ text: 'It is the index' }, { text: 'It is not the index', disputes: 1 }];
const finish = (answer, answeredBy = null) => ({ type: 'finish', result: { answer, answeredBy } });

test.each([
  ['adds the named bees', {}, [add('bee:db'), add('bee:net')]],
  ['has angles proposed', { plan: proposed }, [add('angles')]],
  [
    'says that angles are being chosen',
    { plan: proposed, agents: [agent(1, 'angles', 'running')] },
    [mark({ phase: 'choosing angles' })],
  ],
  [
    'fills up the proposed angles with general ones',
    { plan: proposed, agents: [agent(1, 'angles', 'completed', { report: 'ANGLE cache: stale keys' })] },
    [add('bee:cache'), add('bee:code')],
  ],
  [
    'starts no bee if the proposer is not logged in',
    { plan: proposed, agents: [agent(1, 'angles', 'failed', { reason: 'auth', detail: 'Log in.' })] },
    [finish('Log in.')],
  ],
  ['starts its bees together', { agents: bees('queued') }, [start(1, 2)]],
  ['gives the bees time to settle a dispute', { agents: bees('running'), notes: dispute }, [{ type: 'wake', at: 500 }]],
  ['sends a verifier after that time', { agents: bees('running'), notes: dispute, now: 500 }, [add('verify:1:2')]],
  ['sends it at once if the bees have finished', { agents: bees('completed'), notes: dispute }, [add('verify:1:2')]],
  [
    'sends only one to a dispute',
    { agents: [...bees('running'), agent(3, 'verify:1:2', 'queued')], notes: dispute, now: 500 },
    [start(3)],
  ],
  ['waits for the judge', { agents: bees('completed', { report: 'done' }), judging: true }, []],
  [
    'has the answer written from the reports',
    { agents: bees('completed', { report: 'plugh' }) },
    [add('answer', { brief: expect.stringContaining('plugh') })],
  ],
  [
    'ends with the written answer',
    { agents: [...bees('completed'), agent(3, 'answer', 'completed', { report: 'The index.' })] },
    [finish('The index.', 3)],
  ],
  [
    'assembles the answer if its writer fails',
    { agents: [...bees('completed'), agent(3, 'answer', 'failed')], notes: [dispute[0]] },
    [finish('Findings:\n- It is the index (bee)')],
  ],
  [
    'adds nobody once it is ended',
    { agents: bees('cancelled'), notes: dispute, run: { ending: 'killed' } },
    [finish(expect.stringContaining('disputed'))],
  ],
])('a hive %s', (_, state, actions) => {
  expect(step(stateWith({ plan, run: { phase: 'investigating' }, ...state }))).toMatchObject(actions);
});
