import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/real/**', 'test/chaos/**', '**/node_modules/**'],
    // The tests mostly wait for other processes.
    maxWorkers: availableParallelism() + 2,
    tags: [{ name: 'system', description: 'Needs more programs than git and tmux, or is slow' }],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
