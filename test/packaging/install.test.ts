import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { test } from 'vitest';
import { WeirProcess } from '../support/command.js';
import { writeTable } from '../support/tables.js';

const ROOT = join(import.meta.dirname, '../..');
const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');
const TSC_OPTIONS = '--strict --skipLibCheck --module nodenext --target es2023 --lib es2023 --types node';

/** Without what `npm run` adds, which would point the inner npm at this checkout. */
const ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);

async function run(cwd: string, program: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(program, args, { cwd, env: ENVIRONMENT }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

async function packed(folder: string) {
  await run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', folder);
  return join(
    folder,
    (await readdir(folder)).find((name) => name.endsWith('.tgz'))!,
  );
}

/** Installs the last commit, not the working tree. */
const committed = async () =>
  `git+${pathToFileURL(ROOT).href}#${(await run(ROOT, 'git', 'rev-parse', 'HEAD')).trim()}`;

test.concurrent.for([
  { name: 'a tarball', source: packed },
  { name: 'git', source: committed },
])(
  'installed from $name, the demo serves its console and weir/core has types',
  async ({ source }, context) => {
    const { expect, onTestFinished } = context;
    const project = await mkdtemp(join(tmpdir(), 'weir-consumer-'));
    onTestFinished(() => rm(project, { recursive: true, force: true }));
    await writeFile(join(project, 'package.json'), '{}');
    await run(
      project,
      'npm',
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      await source(project),
      '@types/node@20',
    );

    const demo = new WeirProcess(['demo', '--port', '0'], {}, '', join(project, 'node_modules/.bin/weir'));
    onTestFinished(async () => void (await demo.stop()));
    const url = await demo.url();
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text()) ?? [];
    expect((await fetch(new URL(script!, url))).headers.get('content-type')).toContain('javascript');
    expect((await demo.stop()).status).toBe(0);

    const path = await writeTable(join(project, 'table'), {
      columns: { id: 'long', age: 'integer' },
      rows: [
        [1, 34],
        [2, 58],
      ],
    });
    const [, example] = /```ts\n(.*?)```/s.exec(await readFile(join(ROOT, 'docs/delta.md'), 'utf8'))!;
    // This compiles only where the types are real, and not `any`.
    const misuse = '// @ts-expect-error\nsnapshot.version satisfies string;\n';
    await writeFile(join(project, 'example.mts'), example!.replace('/data/t', path) + misuse);
    await run(project, process.execPath, TSC, ...TSC_OPTIONS.split(' '), 'example.mts');
    expect(await run(project, process.execPath, 'example.mjs')).toContain('[ { id: 2, age: 58 } ]');
  },
);
