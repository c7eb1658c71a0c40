import { defineConfig } from 'vitest/config';

// nx sets this. Beside a user's NO_COLOR, it makes each program that a test starts print a warning.
if (process.env.NO_COLOR) delete process.env.FORCE_COLOR;
// Each file is a new process, which would otherwise compile the same libraries again.
process.env.NODE_COMPILE_CACHE ??= `${import.meta.dirname}/node_modules/.cache/compiled`;

const MINUTE = 60_000;
const waiting = { expect: { poll: { timeout: MINUTE / 2, interval: 25 } }, hookTimeout: 10 * MINUTE };

export default defineConfig({
  test: {
    // Each file may start a control plane, which keeps a core busy for about two thirds of the time.
    maxWorkers: 3,
    projects: [
      { test: { name: 'tests', include: ['**/*.test.ts'], testTimeout: MINUTE, ...waiting } },
      {
        test: {
          name: 'scenarios',
          include: ['{apps,e2e,examples}/**/*.scenario.ts'],
          testTimeout: 15 * MINUTE,
          ...waiting,
        },
      },
    ],
  },
});
