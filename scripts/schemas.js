// Writes config/schemas/ from the schemas that mu checks files with.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

process.chdir(resolve(import.meta.dirname, '..'));
const outfile = resolve('node_modules/.cache/schemas.mjs');
await build({ entryPoints: ['scripts/schemas.ts'], outfile, bundle: true, format: 'esm', packages: 'external' });
const { jsonSchemas } = await import(outfile);
for (const [name, schema] of Object.entries(jsonSchemas)) {
  writeFileSync(`config/schemas/${name}`, JSON.stringify(schema));
}
execFileSync('node_modules/.bin/biome', ['format', '--write', 'config/schemas']);
