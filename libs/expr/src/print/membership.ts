import type { DataType, Scalar } from '../data-type.js';
import type { Expr, ExprOf, Lookup } from '../expr.js';
import { comparisonSql } from '../operators/comparison.js';
import { isFloating, isIntegral } from '../type-rules.js';
import { once } from './idioms.js';
import { printLiteral } from './literals.js';
import { quoteName, type Dialect } from './quoting.js';

type Printer = (expr: Expr) => string;

/** The operand gives a list its type, so integers need no cast, which keeps long lists quick to parse. */
function itemSql(type: DataType, value: Scalar, dialect: Dialect): string {
  return isIntegral(type) && value !== null ? String(value) : printLiteral(type, value, dialect);
}

export function inSql({ operand, list }: ExprOf<'in'>, sql: Printer, dialect: Dialect): string {
  const items = list.map((item) =>
    item.kind === 'literal' ? itemSql(item.type, item.value, dialect) : sql(item),
  );
  if (dialect !== 'trino' || !isFloating(operand.type)) return `(${sql(operand)} IN (${items.join(', ')}))`;
  return once(dialect, [sql(operand), `ARRAY[${items.join(', ')}]`], (value, candidates) => {
    const equal = comparisonSql('=', operand.type, '"weir candidate"', value, dialect);
    return `any_match(${candidates}, "weir candidate" -> ${equal})`;
  });
}

export function inSetSql(
  { operands, rows }: ExprOf<'inSet'>,
  operandsSql: readonly string[],
  dialect: Dialect,
): string {
  if (rows.length === 0 || operands.length === 0) return rows.length === 0 ? 'FALSE' : 'TRUE';
  const types = operands.map(({ type }) => type);
  if (dialect === 'trino' && types.some(isFloating)) {
    return once(dialect, operandsSql, (...names) => {
      const same = (row: readonly Scalar[]): string =>
        names
          .map((name, i) => `${name} IS NOT DISTINCT FROM ${printLiteral(types[i]!, row[i]!, dialect)}`)
          .join(' AND ');
      return `(${rows.map(same).join(' OR ')})`;
    });
  }
  if (types.length === 1) {
    return `coalesce(${operandsSql[0]} IN (${rows.map((row) => itemSql(types[0]!, row[0]!, dialect)).join(', ')}), FALSE)`;
  }
  // Spark compares the field names of tuples, and takes them from the columns.
  const tuple = (parts: readonly string[]): string =>
    dialect === 'spark'
      ? `named_struct(${parts.map((part, i) => `'k${i}', ${part}`).join(', ')})`
      : `(${parts.join(', ')})`;
  const tuples = rows.map((row) => tuple(row.map((value, i) => printLiteral(types[i]!, value, dialect))));
  return `coalesce(${tuple(operandsSql)} IN (${tuples.join(', ')}), FALSE)`;
}

/** The mapping table's columns are renamed in an inner query, so that they cannot capture the governed table's names. */
export function lookupSql(lookup: Lookup, outer: Printer, inner: Printer, dialect: Dialect): string {
  const name = (text: string): string => quoteName(`weir ${text}`, dialect);
  const selected = [
    `${lookup.member ? inner(lookup.member.inner) : '1'} AS ${name('value')}`,
    ...lookup.keys.map((key, i) => `${inner(key.inner)} AS ${name(`key ${i + 1}`)}`),
  ];
  const table = lookup.tableName.map((part) => quoteName(part, dialect)).join('.');
  const source = `(SELECT ${selected.join(', ')} FROM ${table} WHERE ${inner(lookup.where)}) AS ${name('mapping')}`;
  const equalities = lookup.keys.map((key, i) => `${name(`key ${i + 1}`)} = ${outer(key.outer)}`);
  const query = `SELECT ${name('value')} FROM ${source}${equalities.length > 0 ? ` WHERE ${equalities.join(' AND ')}` : ''}`;
  return lookup.member ? `(${outer(lookup.member.outer)} IN (${query}))` : `(EXISTS (${query}))`;
}
