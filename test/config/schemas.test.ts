import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonSchemas } from '../../scripts/schemas.ts';

test.each(Object.entries(jsonSchemas))('%s is current; if not, run node scripts/schemas.js', (name, schema) => {
  expect(JSON.parse(readFileSync(new URL(`../../config/schemas/${name}`, import.meta.url), 'utf8'))).toEqual(schema);
});
