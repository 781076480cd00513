// Bundles lib/ into dist/bundle/, since loading hundreds of modules would be most of a command's time.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/bundle';
const common = {
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  external: ['node-pty', 'blessed'],
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
};

rmSync(outdir, { recursive: true, force: true });
await Promise.all([
  // Split, so that a command loads only its own code.
  build({
    ...common,
    entryPoints: { cli: 'lib/cli/main.ts' },
    format: 'esm',
    splitting: true,
    chunkNames: '[name]-[hash]',
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  }),
  // One file each, so that an upgrade cannot take code away from a running process.
  build({
    ...common,
    entryPoints: { supervisor: 'lib/supervisor/main.ts', runner: 'lib/runner/main.ts', tools: 'lib/mcp/main.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.dirname': '__dirname' },
    supported: { 'dynamic-import': false },
  }),
]);
