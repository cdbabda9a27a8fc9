import { column, columnsOf, digest, simplify, type Expr } from '#lib/expr';
import { pathKey, pathsOverlap, type Column, type ColumnTree } from '../columns/column.js';
import { generatedFrom } from '../columns/generated.js';
import { maskExpressionOf, type CheckedMask } from '../policies/checked-policy.js';
import type { ColumnMask } from '../policies/policy.js';

/** Why a column comes out otherwise than its masks say. */
export type MaskProblem = 'CONFLICT' | 'UNFIT' | 'READS_MASKED_COLUMN' | 'GENERATED';

/** What is left of all the masks that meet on one column. */
export interface ResolvedMask {
  readonly column: Column;
  readonly policies: readonly ColumnMask[];
  readonly outcome: 'hidden' | 'null' | { readonly apply: (value: Expr) => Expr };
  readonly problem?: MaskProblem | undefined;
}

function signatureOf(mask: CheckedMask): string {
  const expr = maskExpressionOf(mask);
  return expr ? digest(simplify(expr)) : mask.effect.kind === 'hide' ? 'hide' : 'null';
}

function readsMaskedColumn({ column: own, effect }: CheckedMask, masked: readonly Column[]): boolean {
  if (effect.kind !== 'expression') return false;
  const others = masked.filter((other) => other !== own);
  return columnsOf(effect.expr).some((read) => others.some(({ path }) => pathsOverlap(path, read)));
}

function resolve(
  target: Column,
  meeting: readonly CheckedMask[],
  masked: readonly Column[],
): ResolvedMask | undefined {
  const base = { column: target, policies: [...new Set(meeting.map(({ policy }) => policy))] };
  const effects = meeting.map(({ effect }) => effect);
  const conflict = new Set(meeting.map(signatureOf)).size > 1 ? 'CONFLICT' : undefined;
  if (effects.some(({ kind }) => kind === 'hide')) return { ...base, outcome: 'hidden', problem: conflict };
  if (effects.some(({ kind }) => kind === 'generated'))
    return { ...base, outcome: 'null', problem: 'GENERATED' };
  if (conflict) return { ...base, outcome: 'null', problem: conflict };
  if (effects.some(({ kind }) => kind === 'unfit')) return { ...base, outcome: 'null', problem: 'UNFIT' };
  if (meeting.some((mask) => readsMaskedColumn(mask, masked))) {
    return { ...base, outcome: 'null', problem: 'READS_MASKED_COLUMN' };
  }

  const [effect] = effects;
  if (effect?.kind === 'builtIn') return { ...base, outcome: effect };
  if (effect?.kind !== 'expression') return { ...base, outcome: 'null' };
  const expr = simplify(effect.expr);
  const changesNothing = expr.kind === 'column' && pathKey(expr.path) === pathKey(target.path);
  return changesNothing ? undefined : { ...base, outcome: { apply: () => expr } };
}

export function resolveMasks(masks: readonly CheckedMask[]): ResolvedMask[] {
  if (masks.length === 0) return [];
  const byColumn = new Map<Column, CheckedMask[]>();
  for (const mask of masks) byColumn.set(mask.column, [...(byColumn.get(mask.column) ?? []), mask]);
  const masked = [...byColumn.keys()];
  return [...byColumn].flatMap(([target, meeting]) => resolve(target, meeting, masked) ?? []);
}

/** A column that is generated from a masked one would give it away, unless the same mask covers both. */
export function withGeneratedColumns(masks: readonly CheckedMask[], tree: ColumnTree): CheckedMask[] {
  if (masks.length === 0) return [];
  const followers = masks.flatMap(({ policy, column: source }) =>
    generatedFrom(source, tree)
      .filter((target) => !masks.some((other) => other.policy === policy && other.column === target))
      .map((target) => ({ source, policy, target })),
  );
  const altered = new Set(followers.length > 0 ? resolveMasks(masks).map((mask) => mask.column) : []);
  return [
    ...masks,
    ...followers
      .filter(({ source }) => altered.has(source))
      .map(({ policy, target }): CheckedMask => ({ policy, column: target, effect: { kind: 'generated' } })),
  ];
}

/** One principal's masks as they come out, ready to meet another's. */
export function settled(masks: readonly CheckedMask[]): CheckedMask[] {
  const outcomes = new Map(resolveMasks(masks).map(({ column: target, outcome }) => [target, outcome]));
  return masks.flatMap((mask): CheckedMask[] => {
    const outcome = outcomes.get(mask.column);
    if (outcome === undefined) return [];
    return [
      typeof outcome === 'object'
        ? mask
        : { ...mask, effect: { kind: outcome === 'hidden' ? 'hide' : 'null' } },
    ];
  });
}

/** The masked value of the column, for people and for engines that apply masks themselves. */
export function maskedValueOf({ column: target, outcome }: ResolvedMask): Expr | undefined {
  return typeof outcome === 'object' ? outcome.apply(column(target.path, target.field.type)) : undefined;
}

/** A mask that is computed from other columns tells of their values too. */
export function otherInputsOf(mask: ResolvedMask): string[][] {
  const value = maskedValueOf(mask);
  return value ? columnsOf(value).filter((path) => !pathsOverlap(path, mask.column.path)) : [];
}

/** Whether some rows may get the stored value after all, as under `CASE WHEN consented THEN email END`. */
export function letsValuesThrough(mask: ResolvedMask): boolean {
  const mayBeStored = (expr: Expr): boolean => {
    if (expr.kind === 'column') return pathsOverlap(expr.path, mask.column.path);
    if (expr.kind === 'cast') return mayBeStored(expr.operand);
    if (expr.kind === 'case')
      return [expr.otherwise, ...expr.branches.map(({ result }) => result)].some(mayBeStored);
    return expr.kind === 'call' && expr.name === 'coalesce' && expr.args.some(mayBeStored);
  };
  const value = mask.policies[0]?.mask.kind === 'EXPRESSION' && maskedValueOf(mask);
  return value ? mayBeStored(value) : false;
}
