import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { writeTable } from '../support/tables.js';

const ROOT = join(import.meta.dirname, '../..');
const project = mkdtempSync(join(tmpdir(), 'weir-consumer-'));
afterAll(() => rmSync(project, { recursive: true }));

/** Lays the package out as npm would: its published files, and none of its development dependencies. */
function install() {
  const { files, dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const file of ['package.json', ...files]) {
    cpSync(join(ROOT, file), join(project, 'node_modules/weir', file), { recursive: true });
  }
  for (const name of [...Object.keys(dependencies), '@types/node']) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link);
  }
}

const node = (...args: string[]) =>
  promisify(execFile)(process.execPath, args, { cwd: project }).catch(({ stdout, stderr }) => {
    throw new Error(stdout + stderr);
  });

test('the examples in the docs compile against the installed weir/core, and run', async () => {
  install();
  const path = await writeTable(join(project, 'table'), {
    columns: { id: 'long', age: 'integer' },
    rows: [
      [1, 34],
      [2, 58],
    ],
  });
  const [example, writing] = ['delta', 'core-library'].map(
    (page) => /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, `docs/${page}.md`), 'utf8'))![1]!,
  );
  writeFileSync(join(project, 'writing.mts'), writing!.replace('/data', project));
  // These compile only where the types are real, and not `any`.
  const misuses = ['snapshot.version', 'snapshot.fields[0]!.type'].map(
    (value) => `// @ts-expect-error\n${value} satisfies string;\n`,
  );
  writeFileSync(join(project, 'example.mts'), example!.replace('/data/t', path) + misuses.join(''));
  const options = '--strict --skipLibCheck --module nodenext --target es2023 --lib es2023 --types node';
  await node(
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    ...options.split(' '),
    'example.mts',
    'writing.mts',
  );
  expect((await node('writing.mjs')).stdout).toBe(`${/\/\/ (.*)/.exec(writing!)![1]}\n`);
  expect((await node('example.mjs')).stdout).toContain('[ { id: 2, age: 58 } ]');
});
