import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Vite would pick graphql's ES build, a second copy beside the one that Node gives Nest and Apollo.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  ssr: { resolve: { conditions: ['source', 'node'] } },
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: {
    include: ['{apps,libs,migrations,test}/**/*.test.ts'],
    exclude: ['test/{console,engines,faults,jvm,packaging}/**', '**/node_modules/**'],
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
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
