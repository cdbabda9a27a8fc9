import { mapInParallel } from '#lib/core';
import { WeirError } from '#lib/errors';

/** Gives the error to throw for the change at that place in a batch. */
export type Blame = (error: WeirError, index: number) => WeirError;

/** Writes a batch that has been checked, inside a change. Resolves to warnings. */
export type Save = () => Promise<string[]>;

export async function blaming<T>(
  blame: Blame | undefined,
  index: number,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw blame && error instanceof WeirError ? blame(error, index) : error;
  }
}

/** Cuts the items into consecutive runs. `start` gives each run a test of whether it takes one more item. */
export function runsOf<T>(items: readonly T[], start: () => (item: T) => boolean): T[][] {
  const runs: T[][] = [];
  let takes: ((item: T) => boolean) | undefined;
  for (const item of items) {
    if (takes?.(item)) runs.at(-1)?.push(item);
    else {
      // The test sees every item of its run, also the first.
      (takes = start())(item);
      runs.push([item]);
    }
  }
  return runs;
}

/** Gives a refusal instead of throwing it, so that the rest of a batch can go on. */
export async function orRefusal<T>(work: () => Promise<T>): Promise<T | WeirError> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof WeirError) || ['UNAUTHENTICATED', 'DATABASE_UNAVAILABLE'].includes(error.code))
      throw error;
    return error;
  }
}

export function isAccepted<T>(outcome: T | WeirError): outcome is T {
  return !(outcome instanceof WeirError);
}

/** Takes one more step for each item that has not been refused. */
export function unlessRefused<T, Next>(
  items: readonly (T | WeirError)[],
  step: (item: T, index: number) => Promise<Next>,
  atOnce = 1,
): Promise<(Next | WeirError)[]> {
  return mapInParallel(items, atOnce, async (item, index) =>
    isAccepted(item) ? orRefusal(() => step(item, index)) : item,
  );
}
