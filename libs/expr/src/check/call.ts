import { didYouMean, WeirError } from '#lib/errors';
import type { Expr } from '../expr.js';
import { Arguments } from '../functions/arguments.js';
import { FUNCTIONS } from '../functions/catalogue.js';
import { COLUMN_FINDERS } from '../tag-predicate.js';
import { builtIn } from './operators.js';
import { ALIASES, SHORTHANDS } from './shorthands.js';

const AS_DIGEST = 'Use sha2(text, 256), or CREATE COLUMN MASK … USING HASH, which has a secret key.';

/** For functions that masks from Databricks often call. */
const EQUIVALENTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    hash: AS_DIGEST,
    xxhash64: AS_DIGEST,
    aes_encrypt: AS_DIGEST,
    substring_index: 'Use split_part() or regexp_extract().',
  }),
);

/** The function that a name stands for, in any case and under any alias. */
export function functionNameOf(written: string): string {
  return ALIASES.get(written.toLowerCase()) ?? written.toLowerCase();
}

export function functionNames(): string[] {
  const own = [...FUNCTIONS].filter(([, { internal }]) => !internal).map(([name]) => name);
  return [...own, ...SHORTHANDS.keys(), ...ALIASES.keys(), ...COLUMN_FINDERS].filter((name) =>
    /^\w/.test(name),
  );
}

/** Checks the arguments of a function and infers its type. */
export function call(name: string, args: readonly Expr[]): Expr {
  const written = name.toLowerCase();
  const canonical = functionNameOf(written);
  const own = FUNCTIONS.get(canonical);
  const shorthand = SHORTHANDS.get(canonical);
  const arity = shorthand?.arity ?? (own?.internal ? undefined : own?.arity);
  if (!arity) {
    throw new WeirError('UNKNOWN_FUNCTION', `There is no function ${name}`, {
      suggestion: EQUIVALENTS.get(written) ?? didYouMean(name, functionNames()),
    });
  }
  requireArity(written, arity, args.length);
  return shorthand ? shorthand.expand(new Arguments(written, args)) : builtIn(canonical, args, written);
}

export function requireArity(name: string, [least, most]: readonly [number, number], given: number): void {
  if (given >= least && given <= most) return;
  const wanted =
    least === most ? `${least} argument${least === 1 ? '' : 's'}` : `${least} to ${most} arguments`;
  throw new WeirError('INVALID_ARGUMENT', `${name} takes ${wanted}, not ${given}`);
}
