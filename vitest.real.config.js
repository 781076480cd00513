import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real/**/*.test.ts'],
    globalSetup: ['test/real/support/install.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Each test runs an agent of some hundred megabytes.
    maxWorkers: 2,
    // The agents have rare faults of their own. A retried test is named in the output.
    retry: 1,
  },
});
