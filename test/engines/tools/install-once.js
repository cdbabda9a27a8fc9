import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const REPOSITORY = join(import.meta.dirname, '../../..');

/** Runs `install` on an empty `.cache/NAME` unless that folder was finished from the same recipe. */
export function installOnce(name, recipe, install) {
  const folder = join(REPOSITORY, '.cache', name);
  const stamp = join(folder, '.recipe');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === recipe) return folder;
  console.error(`Installing ${name} into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(REPOSITORY, '.cache'), { recursive: true });
  install(folder);
  writeFileSync(stamp, recipe);
  return folder;
}

/** Runs an installer with its output on standard error. `advice` says what to do when it is not there. */
export function runInstaller(program, args, advice) {
  try {
    execFileSync(program, args, { stdio: ['ignore', 2, 2] });
  } catch (error) {
    throw error.code === 'ENOENT' ? new Error(`${program} was not found. ${advice}`) : error;
  }
}
