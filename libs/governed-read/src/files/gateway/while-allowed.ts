import { setMaxListeners } from 'node:events';
import { Periodic } from '#lib/store';

export const CHECK_MS = 500;

/** Runs long work, and stops it with the error of `confirm` once that fails. */
export async function whileAllowed<T>(
  confirm: () => Promise<void>,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const refused = new AbortController();
  const ending = AbortSignal.any([signal, refused.signal]);
  setMaxListeners(0, ending);
  const checks = new Periodic('Confirming access', CHECK_MS, async () => {
    if (!ending.aborted) await confirm().catch((error: unknown) => refused.abort(error));
  });
  try {
    return await work(ending);
  } catch (error) {
    throw ending.aborted ? ending.reason : error;
  } finally {
    await checks.stop();
  }
}
