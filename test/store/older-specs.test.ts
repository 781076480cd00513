import { expect, test } from 'vitest';
import { specSchema } from '../../lib/store/agent.ts';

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
