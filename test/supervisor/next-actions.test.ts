import { expect, test } from 'vitest';
import { nextActions } from '../../lib/supervisor/next-actions.ts';
import { agent, mark, start, stateWith } from '../workflows/states.ts';

const wanted = [start(2), mark({ phase: 'working' })];
const agents = [agent(1, 'a', 'running', { usage: { costUsd: 2 } }), agent(2, 'b', 'queued')];
const end = (id, reason) => ({ type: 'end', agent: id, outcome: { reason } });

test.each([
  ['within its budget does what its workflow asks', { settings: { maxCostUsd: 3 } }, agents, wanted],
  [
    'over its budget ends its agents and starts none',
    { settings: { maxCostUsd: 2 } },
    agents,
    [end(1, 'budget'), end(2, 'budget'), wanted[1]],
  ],
  ['that is ending cancels its queued agents', { ending: 'stopped' }, agents, [end(2, 'stopped')]],
  ['that is damaged lets only its working agents go on', { damage: 'gone' }, agents, [end(2, 'crashed')]],
  ['that is damaged finishes after them', { damage: 'gone' }, [agent(1, 'a', 'completed')], [{ type: 'finish' }]],
])('a run %s', (_, run, agents, actions) => {
  expect(nextActions({ step: () => wanted }, stateWith({ run, agents }), agents)).toMatchObject(actions);
});
