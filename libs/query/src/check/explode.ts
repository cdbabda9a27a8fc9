import { WeirError } from '#lib/errors';
import { Arguments, requireArity, Types, type Expr, type Syntax, type SyntaxOf } from '#lib/expr';
import type { Column } from '../tree/relation.js';
import type { Context } from './context.js';
import type { Step } from './steps.js';

export const isExplode = (syntax: Syntax): boolean =>
  syntax.kind === 'call' && /^(pos)?explode(_outer)?$/i.test(syntax.name);

export interface Exploded {
  readonly step: Step & { kind: 'explode' };
  readonly outputs: readonly { readonly name: string; readonly column: Column }[];
}

export function checkExplode(
  syntax: SyntaxOf<'call'>,
  check: (syntax: Syntax) => Expr,
  { compilation }: Context,
): Exploded {
  const name = syntax.name.toLowerCase();
  if (syntax.distinct ?? syntax.filter ?? syntax.over ?? syntax.withinGroup)
    throw new WeirError('INVALID_ARGUMENT', `${name} is not an aggregate or a window function`);
  requireArity(name, [1, 1], syntax.args.length);
  compilation.count('subqueries');
  const operand = check(syntax.args[0]!);
  const { type } = operand;
  if (type.kind !== 'array' && type.kind !== 'map')
    throw new Arguments(name, [operand]).wrong(0, 'an ARRAY or a MAP');
  const parts = Object.entries(
    type.kind === 'array' ? { col: type.element } : { key: type.key, value: type.value },
  ).map(([part, partType]) => ({ name: part, column: compilation.newColumn(partType) }));
  const position = name.startsWith('pos') ? compilation.newColumn(Types.integer) : undefined;
  const columns = parts.map(({ column }) => column);
  return {
    step: { kind: 'explode', operand, outer: name.endsWith('_outer'), position, columns },
    outputs: position ? [{ name: 'pos', column: position }, ...parts] : parts,
  };
}

/** The columns under the names of an alias such as `t(a, b)`. */
export function renamed<T extends { readonly name: string }>(
  columns: readonly T[],
  names: readonly string[] | undefined,
): readonly T[] {
  if (!names) return columns;
  if (names.length === columns.length) return columns.map((column, i) => ({ ...column, name: names[i]! }));
  throw new WeirError('INVALID_ARGUMENT', `There are ${names.length} names for ${columns.length} columns`);
}
