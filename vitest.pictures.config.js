import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/pictures/*.picture.ts'], testTimeout: 300_000 } });
