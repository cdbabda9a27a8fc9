import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..');

/** Runs a program in the checkout, with its output on standard error. Its failure ends this process. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`${[program, ...args].join(' ')} failed${error ? `: ${error.message}` : '.'}`);
  process.exit(1);
}
