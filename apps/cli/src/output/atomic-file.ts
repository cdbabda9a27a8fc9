import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { chmod, open, realpath, rename, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileFailure } from './file-failure.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Has `write` fill a file beside `path`, which then takes its place. After a failure or an interruption
 * `path` is as it was. A path that cannot be written is refused before `write` starts.
 */
export async function writeAtomically<T>(
  path: string,
  write: (temporaryPath: string) => Promise<T>,
  mode?: number,
): Promise<T> {
  const refuse = (cause: unknown): never => {
    throw fileFailure('write', path, cause);
  };
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory() || /[\\/]$/.test(path)) refuse({ code: 'EISDIR' });
  // A device or a pipe must not be replaced by a file.
  if (existing && !existing.isFile()) return write(path);

  const target = existing ? await realpath(path) : path;
  const draft = join(dirname(target), `.weir-${randomUUID()}.tmp`);
  const discard = (): void => rmSync(draft, { force: true });
  const interrupt = (signal: NodeJS.Signals): void => {
    discard();
    process.kill(process.pid, signal);
  };
  await writeFile(draft, '', { flag: 'wx', mode: mode ?? (existing ? 0o600 : 0o666) }).catch(refuse);
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    const result = await write(draft);
    await flush(draft).catch(refuse);
    if (existing) await chmod(draft, mode ?? existing.mode & 0o777).catch(refuse);
    await rename(draft, target).catch(refuse);
    return result;
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
    discard();
  }
}

async function flush(path: string): Promise<void> {
  const file = await open(path, 'r+');
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
