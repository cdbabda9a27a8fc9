import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from './digest.js';
import { ROOT, run } from './run.js';

export const CONSOLE = join('apps', 'console');
const STAMP = join(ROOT, 'dist/console/.sources');

/** Brings dist/console up to date with the console's sources. */
export function bundle() {
  const sources = readdirSync(join(ROOT, CONSOLE), { recursive: true })
    .filter((path) => /(?<!\.test)\.(tsx?|js|css|html|svg)$/.test(path))
    .map((path) => join(CONSOLE, path));
  const digest = digestOf(['package-lock.json', ...sources.sort()]);
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === digest) return;

  console.error('Building the console…');
  run(process.execPath, ['node_modules/vite/bin/vite.js', 'build', CONSOLE, '--configLoader', 'native'], {
    env: { ...process.env, NODE_ENV: 'production' },
  });
  writeFileSync(STAMP, digest);
}
