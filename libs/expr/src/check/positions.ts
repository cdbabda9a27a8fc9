import { WeirError } from '#lib/errors';
import type { Syntax } from '../syntax.js';

/** Gives an error that does not say where it arose the position of this syntax. */
export function at<T>({ position }: Pick<Syntax, 'position'>, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof WeirError) || error.position || !position) throw error;
    const { code, problem, suggestion, refusal, cause } = error;
    throw new WeirError(code, problem, { position, suggestion, refusal, cause });
  }
}
