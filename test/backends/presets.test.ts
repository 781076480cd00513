import { expect, test } from 'vitest';
import { presets } from '../../lib/backends/preset.ts';
import { presetSchema } from '../../lib/backends/preset-schema.ts';

test.each(Object.keys(presets))('the preset %s fits the schema', (name) => {
  expect(presetSchema.parse(presets[name])).toEqual(presets[name]);
});

test.each([
  { reportCost: true },
  { layers: [{ wen: ['trusted'] }] },
  { layers: [{ api: { warmups: [] } }] },
  { toolCall: { comand: 'title' } },
])('the misspelt key in %j is an error', (misspelt) => {
  expect(() => presetSchema.parse({ ...presets.claude, ...misspelt })).toThrow('Unrecognized key');
});
