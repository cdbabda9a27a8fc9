import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './run.js';

/** Changes whenever one of the files does. */
export function digestOf(paths) {
  const hash = createHash('sha256');
  for (const path of paths.filter((candidate) => existsSync(join(ROOT, candidate)))) {
    hash.update(`${path}\0`).update(readFileSync(join(ROOT, path)));
  }
  return hash.digest('hex');
}
