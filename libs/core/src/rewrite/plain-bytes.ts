import type { DataType, Expr } from '#lib/expr';
import { fieldsOf, sqlField } from '../engine/sql-text.js';
import type { NamedExpr } from '../read/query.js';

// A value's "plain bytes" are at least what it takes in a Parquet page without dictionary or compression.

const LENGTH_PREFIX_BYTES = 4;
const LONGEST_CHARACTER_BYTES = 4;
const LONGEST_SCALAR_TEXT = 48;
const HEX_DIGITS: Readonly<Record<string, number>> = { md5: 32, sha1: 40, sha256: 64 };
/** Their result is no longer than their first argument. */
const SHORTENING = new Set([
  'mask_last',
  'left',
  'right',
  'substring',
  'split_part',
  'trim',
  'ltrim',
  'rtrim',
  'regexp_extract',
]);

/** The definition and repetition levels of a value. A boolean's own bit fits in here too. */
const levelBytes = (depth: number): number => (depth === 0 ? 1 : 2);
const isText = ({ kind }: DataType): boolean => kind === 'string' || kind === 'binary';

/** The average plain bytes of a stored column's values, if they are known. */
export type Estimate = (column: Expr) => number | undefined;

export function widthOf(type: DataType): number {
  if (type.kind === 'decimal') return type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
  if (type.kind === 'boolean') return 0;
  return ['long', 'double', 'timestamp', 'timestamp_ntz'].includes(type.kind) ? 8 : 4;
}

interface StoredLeaf {
  readonly path: readonly string[];
  readonly type: DataType;
}

/** The Parquet columns that store a type, with their paths below it. */
export function storedLeavesOf(type: DataType): StoredLeaf[] {
  const under = (inner: DataType, ...names: string[]): StoredLeaf[] =>
    storedLeavesOf(inner).map((leaf) => ({ ...leaf, path: [...names, ...leaf.path] }));
  if (type.kind === 'array') return under(type.element, 'list', 'element');
  if (type.kind === 'map')
    return [...under(type.key, 'key_value', 'key'), ...under(type.value, 'key_value', 'value')];
  const fields = fieldsOf(type);
  return fields.length > 0 ? fields.flatMap((field) => under(field.type, field.name)) : [{ path: [], type }];
}

/** The columns whose size has no bound until `plainBytesSql` has been summed over their values. */
export const columnsToMeasure = (view: readonly NamedExpr[]): NamedExpr[] =>
  view.filter(({ expr }) => plainBytesOf(expr) === undefined);

/** DuckDB's SQL for the plain bytes of one value. It is never NULL. */
export function plainBytesSql(value: string, type: DataType, depth = 0): string {
  const inList = (list: string, item: DataType): string => {
    const each = `list_transform(${list}, lambda part${depth}: ${plainBytesSql(`part${depth}`, item, depth + 1)})`;
    return `${storedLeavesOf(item).length * levelBytes(1)} + coalesce(list_sum(${each}), 0)`;
  };
  if (type.kind === 'array') return `(${inList(value, type.element)})`;
  if (type.kind === 'map')
    return `(${inList(`map_keys(${value})`, type.key)} + ${inList(`map_values(${value})`, type.value)})`;
  const fields = fieldsOf(type).map((field) =>
    plainBytesSql(sqlField(value, field.name), field.type, depth + 1),
  );
  if (fields.length > 0) return `(${fields.join(' + ')})`;
  if (!isText(type)) return String(widthOf(type) + levelBytes(depth));
  const length = `${type.kind === 'string' ? 'strlen' : 'octet_length'}(${value})`;
  return `(coalesce(${length}, 0) + ${LENGTH_PREFIX_BYTES + levelBytes(depth)})`;
}

/** The most plain bytes that a value of the expression has. With `estimate`, it is no longer a true bound. */
export function plainBytesOf(
  expr: Expr,
  estimate: Estimate = () => undefined,
  depth = 0,
): number | undefined {
  const { type } = expr;
  if (expr.kind === 'literal' && expr.value === null) {
    // A whole column of NULL is one run.
    return depth === 0 ? 0 : storedLeavesOf(type).length * levelBytes(depth);
  }
  const fixed = fixedBytesOf(type, depth);
  if (fixed !== undefined) return fixed;
  if (isText(type)) return sum([textBytesOf(expr, estimate), LENGTH_PREFIX_BYTES + levelBytes(depth)]);
  if (expr.kind === 'struct')
    return sum(expr.values.map((value) => plainBytesOf(value, estimate, depth + 1)));
  if (expr.kind === 'case')
    return most(resultsOf(expr).map((result) => plainBytesOf(result, estimate, depth + 1)));
  return expr.kind === 'column' ? estimate(expr) : undefined;
}

function fixedBytesOf(type: DataType, depth: number): number | undefined {
  if (type.kind === 'array' || type.kind === 'map' || isText(type)) return undefined;
  const fields = fieldsOf(type).map((field) => fixedBytesOf(field.type, depth + 1));
  return fields.length > 0 ? sum(fields) : widthOf(type) + levelBytes(depth);
}

function textBytesOf(expr: Expr, estimate: Estimate): number | undefined {
  const of = (operand: Expr): number | undefined => textBytesOf(operand, estimate);
  switch (expr.kind) {
    case 'literal':
      return typeof expr.value === 'string' || expr.value instanceof Uint8Array
        ? Buffer.byteLength(expr.value)
        : 0;
    case 'keyedHash':
      return HEX_DIGITS['sha256'];
    case 'column':
      return estimate(expr);
    case 'case':
      return most(resultsOf(expr).map(of));
    case 'cast':
      if (isText(expr.operand.type)) return of(expr.operand);
      return storedLeavesOf(expr.operand.type)[0]?.path.length === 0 ? LONGEST_SCALAR_TEXT : undefined;
    case 'call': {
      const { name, args } = expr;
      if (name === 'concat') return sum(args.map(of));
      if (name === 'coalesce') return most(args.map(of));
      const count = ['left', 'right', 'substring'].includes(name) ? args.at(-1) : undefined;
      const kept =
        count?.kind === 'literal' && typeof count.value === 'bigint' ? Number(count.value) : Infinity;
      if (kept <= LONGEST_SCALAR_TEXT) return Math.max(kept, 0) * LONGEST_CHARACTER_BYTES;
      // An estimate would tell how long the raw values are, which only mask_last shows anyway.
      if (SHORTENING.has(name))
        return textBytesOf(args[0]!, name === 'mask_last' ? estimate : () => undefined);
      return HEX_DIGITS[name];
    }
    default:
      return undefined;
  }
}

const resultsOf = ({ branches, otherwise }: Expr & { kind: 'case' }): Expr[] => [
  ...branches.map(({ result }) => result),
  otherwise,
];

type Sizes = readonly (number | undefined)[];
const areKnown = (sizes: Sizes): sizes is readonly number[] => !sizes.includes(undefined);
const sum = (sizes: Sizes): number | undefined =>
  areKnown(sizes) ? sizes.reduce((a, b) => a + b, 0) : undefined;
const most = (sizes: Sizes): number | undefined => (areKnown(sizes) ? Math.max(...sizes) : undefined);
