import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { REPOSITORY } from './tools/install-once.js';
import { pythonProgram } from './tools/python.js';

it.for([['check'], ['format', '--diff']])('Ruff accepts all the Python: %s', (command) => {
  const options = { cwd: REPOSITORY, encoding: 'utf8' } as const;
  const { status, stdout, stderr } = spawnSync(pythonProgram('ruff'), [...command, 'test', 'bench'], options);
  expect(status, stdout + stderr).toBe(0);
});
