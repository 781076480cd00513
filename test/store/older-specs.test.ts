import { expect, test } from 'vitest';
import { specSchema } from '../../lib/store/agent.ts';
import { planSchema } from '../../lib/workflows/delegate/stored.ts';

const older = {
  backend: { kind: 'exec', name: 'exec', command: 'true', env: {} },
  role: { name: '', description: '', tools: [], readOnly: false, model: null, thinking: null, prompt: '', file: '' },
  ...{ label: '', focus: '', cwd: '/', isolation: 'shared', timeoutMs: 0, bee: false, resumable: false },
  ...{ model: null, preferredModel: null, thinking: null, difficulty: null, inPlaceBecause: null },
  ...{ repository: null, check: null, tools: null, notice: null },
};

test.each([
  ['task:0', {}],
  ['bee:validator', {}],
  ['primary', { conversation: true, neverYolo: true }],
  ['subagent:key', { neverYolo: true }],
  ['reviewer:general', { readsPacket: true }],
  ['supervisor', { readsPacket: true }],
  ['validator', { readsPacket: true }],
])('an older spec of the part %s has %j', (part, fields) => {
  const none = { conversation: false, readsPacket: false, neverYolo: false };
  expect(specSchema.parse({ ...older, part })).toMatchObject({ ...none, ...fields });
});

test.each([
  [true, [[], ['task:0'], ['task:1']]],
  [false, [[], [], []]],
])('an older plan with chain %s has the needs %j', (chain, needs) => {
  const tasks = [0, 1, 2].map((at) => ({ spec: { ...older, part: `task:${at}` }, instructions: '', lessons: [] }));
  const plan = planSchema.parse({ tasks, chain, jobs: 3, background: { constraints: [], context: [] } });
  expect(plan.tasks.map(({ spec }) => spec.needs)).toEqual(needs);
});
