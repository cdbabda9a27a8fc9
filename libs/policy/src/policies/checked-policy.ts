import { hasCode, WeirError } from '#lib/errors';
import {
  assignTo,
  call,
  check,
  checkPredicate,
  column,
  columnsOf,
  formatName,
  literal,
  Types,
  type Expr,
} from '#lib/expr';
import type { Column, ColumnTree } from '../columns/column.js';
import { NO_TAGS, satisfies } from '../tags/conditions.js';
import type { GovernedTable, TableShape } from './governed-table.js';
import { isPlainlyAbsent } from './lost-columns.js';
import { policyScope } from './name-binding.js';
import type { ColumnMask, Policy, PolicyExpression, RowFilter } from './policy.js';
import { maskedColumns, masksUntagged } from './reach.js';

/** One version of a table, against which policies are checked. */
export interface TableVersion {
  readonly table: GovernedTable;
  readonly shape: TableShape;
  readonly tree: ColumnTree;
}

/** What a mask does to one column. */
export type MaskEffect =
  | { readonly kind: 'hide' | 'null' | 'unfit' }
  /** The column is generated from one that the mask covers. */
  | { readonly kind: 'generated' }
  /** A function of the column's own value, so it works inside arrays and maps too. */
  | { readonly kind: 'builtIn'; readonly apply: (value: Expr) => Expr }
  | { readonly kind: 'expression'; readonly expr: Expr };

export interface CheckedMask {
  readonly policy: ColumnMask;
  readonly column: Column;
  readonly effect: MaskEffect;
}

const REDACTED = literal(Types.string, '[REDACTED]');

export function checkFilter({ expression }: RowFilter, { table, tree }: TableVersion): Expr {
  return checkPredicate(expression.syntax, policyScope(expression.names, table, tree));
}

/** The mask's effect on each column that it covers in this version. */
export function checkMask(policy: ColumnMask, version: TableVersion): CheckedMask[] {
  const { table, shape, tree } = version;
  if (masksUntagged(policy, table)) {
    const tags = new Map(table.columns.map((known) => [known.id, known.tags]));
    return tree.all
      .filter(({ id }) => satisfies(tags.get(id) ?? NO_TAGS, policy.matchColumns))
      .map((target) => ({ policy, column: target, effect: effectOf(policy, target, version) }));
  }
  return maskedColumns(policy, table).flatMap((known) => {
    const target = tree.byId(known.id);
    if (target) return [{ policy, column: target, effect: effectOf(policy, target, version) }];
    if (isPlainlyAbsent(known, table, shape, tree)) return [];
    const name = policy.mask.kind === 'HIDE' ? 'it hides' : `it masks, ${formatName(known.path)},`;
    throw new WeirError('POLICY_UNBOUND', `the column that ${name} was replaced or removed`);
  });
}

function effectOf({ mask }: ColumnMask, target: Column, version: TableVersion): MaskEffect {
  const onText = (apply: (value: Expr) => Expr): MaskEffect =>
    target.field.type.kind === 'string' ? { kind: 'builtIn', apply } : { kind: 'unfit' };
  switch (mask.kind) {
    case 'HIDE':
      return { kind: 'hide' };
    case 'NULL':
      return { kind: 'null' };
    case 'HASH':
      return onText((operand) => ({
        kind: 'keyedHash',
        type: Types.string,
        operand,
        keyId: version.table.hashKeyId,
      }));
    case 'LAST':
      return onText((value) => call('mask_last', [value, literal(Types.integer, BigInt(mask.count))]));
    case 'REDACT':
      return mask.expression ? expressionEffect(mask.expression, target, version) : onText(() => REDACTED);
    case 'EXPRESSION':
      return expressionEffect(mask.expression, target, version);
  }
}

function expressionEffect(
  { syntax, names }: PolicyExpression,
  target: Column,
  { table, tree }: TableVersion,
): MaskEffect {
  try {
    const expr = assignTo(check(syntax, policyScope(names, table, tree, target)), target.field.type);
    return expr ? { kind: 'expression', expr } : { kind: 'unfit' };
  } catch (error) {
    if (hasCode(error, 'TYPE_MISMATCH')) return { kind: 'unfit' };
    throw error;
  }
}

/** The effect as an expression over the table's columns, or undefined where it needs none. */
export function maskExpressionOf({ column: target, effect }: CheckedMask): Expr | undefined {
  if (effect.kind === 'builtIn') return effect.apply(column(target.path, target.field.type));
  return effect.kind === 'expression' ? effect.expr : undefined;
}

/** The columns whose raw values a policy's own expression reads. */
export function columnsReadBy(policy: Policy, version: TableVersion): string[][] {
  if (policy.kind === 'ROW FILTER') return columnsOf(checkFilter(policy, version));
  return checkMask(policy, version).flatMap(({ effect }) =>
    effect.kind === 'expression' ? columnsOf(effect.expr) : [],
  );
}
