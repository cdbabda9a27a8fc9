import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONSOLE } from './bundle.js';
import { digestOf } from './digest.js';
import { ROOT, run } from './run.js';

const SOURCE_FOLDERS = ['apps', 'libs', 'migrations'];
const SETTINGS = ['tsconfig.json', 'tsconfig.build.json', 'package.json', 'package-lock.json'];
const DIST = join(ROOT, 'dist');
const STAMP = join(DIST, '.sources');

/** Brings dist/ up to date with the sources. */
export function compile() {
  const sources = filesIn(ROOT).filter((path) => /(?<!\.test|\.fixture|\.d)\.ts$/.test(path));
  const outputs = new Set(sources.map((path) => path.replace(/\.ts$/, '.js')));
  const isComplete = () => [...outputs].every((path) => existsSync(join(DIST, path)));
  const digest = digestOf([...SETTINGS, ...sources]);
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === digest && isComplete()) return;

  console.error('Building…');
  runCompiler();
  if (!isComplete()) {
    // An incremental build does not notice that an output was deleted.
    rmSync(join(DIST, '.tsbuildinfo'), { force: true });
    runCompiler();
  }
  for (const path of filesIn(DIST)) {
    const output = path.replace(/\.d\.ts$/, '.js');
    if (output.endsWith('.js') && !existsSync(join(ROOT, output.replace(/js$/, 'ts')))) {
      rmSync(join(DIST, path));
    }
  }
  writeFileSync(STAMP, digest);
}

function runCompiler() {
  run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json']);
}

function filesIn(base) {
  return SOURCE_FOLDERS.filter((folder) => existsSync(join(base, folder)))
    .flatMap((folder) =>
      readdirSync(join(base, folder), { recursive: true }).map((path) => join(folder, path)),
    )
    .filter((path) => !path.startsWith(CONSOLE))
    .sort();
}
