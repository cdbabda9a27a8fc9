import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './run.js';

/** Installs the locked dependencies, unless they are all there. */
export function install() {
  const locked = Object.entries(readJson('package-lock.json').packages);
  if (locked.every(([folder, entry]) => folder === '' || isInstalled(folder, entry))) return;
  console.error('Installing dependencies…');
  const command = existsSync(join(ROOT, 'node_modules')) ? ['install', '--no-save'] : ['ci'];
  run('npm', [...command, '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], {
    shell: process.platform === 'win32',
  });
}

function isInstalled(folder, { version, optional }) {
  const manifest = join(folder, 'package.json');
  // Optional packages are mostly binaries for other platforms.
  return existsSync(join(ROOT, manifest)) ? readJson(manifest).version === version : optional === true;
}

function readJson(path) {
  return JSON.parse(readFileSync(join(ROOT, path), 'utf8'));
}
