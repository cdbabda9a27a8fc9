import fc from 'fast-check';
import { expect } from 'vitest';
import { WeirError } from '#lib/errors';

const SEED = Number(process.env.WEIR_TEST_SEED ?? 1);
const EFFORT = Number(process.env.WEIR_TEST_EFFORT ?? 1);

/** The sequence with up to three places changed: items removed, put in or replaced. */
export function spliced<T>(original: readonly T[], noise: fc.Arbitrary<T>): fc.Arbitrary<T[]> {
  const place = fc.noBias(fc.nat(original.length));
  const edit = fc.tuple(place, fc.nat(2), fc.array(noise, { maxLength: 2 }));
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce<T[]>((all, [at, removed, added]) => all.toSpliced(at, removed, ...added), [...original]),
    );
}

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    [key],
    ...pathsIn(item).map((path) => [key, ...path]),
  ]);
}

function withValue(whole: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (typeof whole !== 'object' || whole === null) return whole;
  const item = withValue((whole as Record<string, unknown>)[key], rest, value);
  return Object.assign(Array.isArray(whole) ? [...whole] : { ...whole }, { [key]: item });
}

/** The document with one or two of its values replaced, at any depth. An undefined one is left out. */
export function replaced(document: object, noise: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> {
  const edit = fc.tuple(fc.noBias(fc.constantFrom(...pathsIn(document))), noise);
  return fc
    .array(edit, { minLength: 1, maxLength: 2 })
    .map((edits) => edits.reduce<unknown>((all, [path, value]) => withValue(all, path, value), document));
}

/** False after a typed error. Any other error is a crash, and is thrown. */
export async function succeeds(work: () => unknown): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof WeirError && error.code !== 'INTERNAL') return false;
    throw error;
  }
}

/** `accepts` throws on a fault. The inputs must be near enough to good ones that both outcomes occur. */
export async function fuzz<T>(
  runs: number,
  inputs: fc.Arbitrary<T>,
  accepts: (input: T) => boolean | Promise<boolean>,
): Promise<void> {
  const outcomes = new Set<boolean>();
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => void outcomes.add(await accepts(input))),
    { seed: SEED, numRuns: runs * EFFORT, timeout: 20_000 },
  );
  expect(outcomes).toEqual(new Set([true, false]));
}
