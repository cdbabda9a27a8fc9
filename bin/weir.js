#!/usr/bin/env node
// CommonJS on purpose: loading an ES module starts libuv's thread pool, whose size is then fixed.
// Each running scan holds one of its threads.
process.env.UV_THREADPOOL_SIZE ??= '16';

const { existsSync } = require('node:fs');
const { join } = require('node:path');

if (existsSync(join(__dirname, '../dist/apps/cli/src/main.js'))) {
  import('../dist/apps/cli/src/main.js');
} else {
  console.error('weir: This checkout has not been built. Run `npm run build` in it.');
  process.exitCode = 1;
}
