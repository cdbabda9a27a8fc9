import { defineConfig } from 'vite';

const SERVER = process.env.WEIR_URL ?? 'http://127.0.0.1:8080';

export default defineConfig({
  base: '/console/',
  logLevel: 'warn',
  server: { proxy: { '/graphql': SERVER, '/api': SERVER, '/console/sign-in': SERVER } },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    target: ['chrome123', 'firefox120', 'safari17.5'],
    license: { fileName: 'assets/licenses.txt' },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500,
    rolldownOptions: {
      checks: { pluginTimings: false },
      // Libraries mark modules with "use client", which means nothing here.
      onLog: (level, log, report) => log.code === 'MODULE_LEVEL_DIRECTIVE' || report(level, log),
    },
  },
});
