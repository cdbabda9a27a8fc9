import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installOnce, REPOSITORY, runInstaller } from './install-once.js';
import { pythonProgram } from './python.js';

const REQUIREMENTS = join(REPOSITORY, 'test/engines/duckdb-requirements.txt');

/** A folder for Python's path with DuckDB and its extensions, whose signatures DuckDB checks as it loads them. */
export function duckdbPackages() {
  return installOnce('duckdb', readFileSync(REQUIREMENTS, 'utf8'), (target) => {
    const install = ['-m', 'pip', 'install', '--quiet', '--target', target, '-r', REQUIREMENTS];
    runInstaller(pythonProgram(), install, 'Install Python 3.10 or later.');
  });
}
