import { defineConfig } from 'vitest/config';

/** Left to `npm run test:long`, which keeps `npm test` under five minutes. Most start the command many times. */
export const LONG_TESTS = [
  'test/{moving-in,operations,upgrade}/**/*.test.ts',
  'test/e2e/{core-package,demo,docs,http,main-job,readme,table-command,tutorials}.test.ts',
  'test/erasure/{complete,crash}.test.ts',
  'test/gateway/{background,history}.test.ts',
  'test/governance/{returning,round-trips,snapshot}.test.ts',
  'test/identity/providers.test.ts',
  'test/lineage/{graph,harvest,masks,observed,protection,streams}.test.ts',
  'test/policy-files/{apply,pairs,pull-request}.test.ts',
  'test/properties/{copies,history,locations,queries,races,reports,served}.test.ts',
  'test/queries/{queries,running}.test.ts',
  'test/retention/{outlook,retention}.test.ts',
  'test/sharing/{declared-files,views}.test.ts',
  'test/store/crash.test.ts',
  'test/trino/door.test.ts',
  'test/unity/lookups.test.ts',
  'test/writing/writing.test.ts',
];

export default defineConfig({
  // Vite would pick graphql's ES build, a second copy beside the one that Node gives Nest and Apollo.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  ssr: { resolve: { conditions: ['source', 'node'] } },
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: {
    include: ['{apps,libs,migrations,test}/**/*.test.ts'],
    exclude: ['test/{console,engines,faults,jvm,packaging}/**', ...LONG_TESTS, '**/node_modules/**'],
    globalSetup: ['test/support/loopback.js', 'test/support/scratch.js'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Loading the server once for each file would take longer than most files' tests.
    isolate: false,
    experimental: { fsModuleCache: true },
    restoreMocks: true,
    unstubEnvs: true,
  },
});
