// These are scripts, not tests. They run under vitest since they use the tests' sandbox.
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/ui/tools/{picture,measure,chat}.ts'],
    testTimeout: 300_000,
    hookTimeout: 120_000,
    disableConsoleIntercept: true,
  },
});
