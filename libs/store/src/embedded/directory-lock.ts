import { mkdir, open } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { messageOf, WeirError } from '#lib/errors';

/**
 * Takes the kernel's lock on a file in the directory, and gives the function that releases it.
 * The kernel drops the lock when the process ends in any way, and no process id is involved.
 */
export async function lockDirectory(directory: string): Promise<() => Promise<void>> {
  const refuse = (cause: unknown): never => {
    throw new WeirError(
      'INVALID_CONFIGURATION',
      `Cannot use the data directory ${directory}: ${messageOf(cause)}`,
    );
  };
  await mkdir(directory, { recursive: true, mode: 0o700 }).catch(refuse);
  const file = await open(join(directory, 'database.lock'), 'a', 0o600).catch(refuse);
  let locked = false;
  try {
    locked = fileLocks().tryLock(file.fd);
  } catch (error) {
    refuse(error);
  } finally {
    if (!locked) await file.close();
  }
  if (!locked) {
    throw new WeirError('IN_USE', `The data directory ${directory} is in use by another Weir server`, {
      suggestion: 'Stop that server, or choose another directory. Replicas need WEIR_DATABASE_URL.',
    });
  }
  return () => file.close();
}

/** A native addon, loaded only for the embedded database. Its version is pinned: 1.6.0 crashes Node 20. */
function fileLocks(): { tryLock(descriptor: number): boolean } {
  return createRequire(import.meta.url)('fs-native-extensions');
}
