import { setImmediate } from 'node:timers/promises';
import { Draft } from '../reading/draft.js';
import { readFolder } from '../reading/folder.js';
import { Names } from '../reading/names.js';
import { resolve, type Setting } from '../reading/resolve.js';
import type { SourceFile } from '../yaml/problems.js';
import { ValueReader } from '../yaml/values.js';
import type { Check, TestReport, TestResult, Validation } from './check.js';
import { readInvariant } from './invariants.js';
import { readMatrix } from './matrix.js';
import type { Engine } from './samples.js';

/** Every problem of the policies and of their tests. */
export async function validateFiles(files: readonly SourceFile[], setting: Setting): Promise<Validation> {
  const { valid, problems } = await readChecks(files, setting);
  return { valid, problems };
}

/** Runs the folder's tests on the state that applying it would make. */
export async function testFiles(
  files: readonly SourceFile[],
  setting: Setting,
  engine: Engine,
): Promise<TestReport> {
  const { valid, problems, checks } = await readChecks(files, setting);
  const results: TestResult[] = [];
  for (const { run, ...check } of valid ? checks : []) {
    const failure = await run(engine);
    results.push({ ...check, passed: !failure, failures: [], explanation: [], ...failure });
    await setImmediate();
  }
  return { valid, problems, results };
}

async function readChecks(
  files: readonly SourceFile[],
  setting: Setting,
): Promise<Validation & { checks: Check[] }> {
  const yaml = new ValueReader();
  const folder = await readFolder(files, yaml);
  if (!folder) return { valid: false, problems: yaml.list, checks: [] };
  const { target, claims } = resolve(folder, setting, yaml);
  // What the viewer may see is decided by today's grants, not by those that the files would make.
  const draft = new Draft(new Names(target, yaml, setting.viewer, claims.world));
  const checks = folder.documents.flatMap((document) => [
    ...(document.tests || document.samples ? readMatrix(document, draft.names) : []),
    ...yaml.entries(document.invariants).flatMap((entry) => readInvariant(draft, entry, claims.scopes)),
  ]);
  return { valid: !yaml.failed, problems: yaml.list, checks };
}
