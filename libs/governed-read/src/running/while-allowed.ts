import { setMaxListeners } from 'node:events';
import { Periodic } from '#lib/store';

export const CHECK_MS = 500;

/** Calls `confirm` now and then, the first time after a wait, until it fails or the checks are stopped. */
export function keepConfirming(confirm: () => Promise<void>, onFailure: (error: unknown) => void): Periodic {
  let hasFailed = false;
  return new Periodic('Confirming access', CHECK_MS, async () => {
    if (hasFailed) return;
    await confirm().catch((error: unknown) => {
      hasFailed = true;
      onFailure(error);
    });
  });
}

/** Runs long work, and stops it with the error of `confirm` once that fails. */
export async function whileAllowed<T>(
  confirm: () => Promise<void>,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const refused = new AbortController();
  const ending = AbortSignal.any([signal, refused.signal]);
  setMaxListeners(0, ending);
  const checks = keepConfirming(
    async () => (ending.aborted ? undefined : confirm()),
    (error) => refused.abort(error),
  );
  try {
    return await work(ending);
  } catch (error) {
    throw ending.aborted ? ending.reason : error;
  } finally {
    await checks.stop();
  }
}
