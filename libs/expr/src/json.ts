import { createHash } from 'node:crypto';
import { unreachable } from '#lib/errors';
import type { DataType, Scalar } from './data-type.js';
import type { Expr, ExprOf, Lookup } from './expr.js';
import { typeName } from './type-rules.js';
import { formatScalar } from './values/format.js';

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

type RowsEncoder = (set: ExprOf<'inSet'>) => Json;

/** The tree as JSON. Numbers are strings, which keeps all their digits. */
export function toJson(expr: Expr): Json {
  return encode(expr, ({ operands, rows }) =>
    rows.map((row) => row.map((value, i) => valueJson(operands[i]!.type, value))),
  );
}

/** A text that is equal for expressions of the same structure. */
export function structuralKey(expr: Expr): string {
  return JSON.stringify(encode(expr, rowsDigest));
}

export function digest(expr: Expr): string {
  return createHash('sha256').update(structuralKey(expr)).digest('hex');
}

const rowDigests = new WeakMap<ExprOf<'inSet'>['rows'], string>();

function rowsDigest({ rows }: ExprOf<'inSet'>): string {
  const known = rowDigests.get(rows);
  if (known) return known;
  const hash = createHash('sha256');
  let pending = '';
  for (const row of rows) {
    for (const value of row) {
      const text = value instanceof Uint8Array ? Buffer.from(value).toString('hex') : String(value);
      pending += `${text.length}:${text}`;
    }
    if (pending.length > 16_384) {
      hash.update(pending);
      pending = '';
    }
  }
  const result = hash.update(`${pending}/${rows.length}`).digest('hex');
  rowDigests.set(rows, result);
  return result;
}

function valueJson(type: DataType, value: Scalar): Json {
  if (value === null || typeof value === 'boolean') return value;
  return value instanceof Uint8Array ? Buffer.from(value).toString('base64') : formatScalar(type, value);
}

function encode(expr: Expr, rows: RowsEncoder): Json {
  return {
    kind: expr.kind,
    type: typeName(expr.type),
    ...fieldsOf(expr, (child) => encode(child, rows), rows),
  };
}

function fieldsOf(expr: Expr, json: (child: Expr) => Json, rows: RowsEncoder): Record<string, Json> {
  switch (expr.kind) {
    case 'literal':
      return { value: valueJson(expr.type, expr.value) };
    case 'column':
      return { path: expr.path };
    case 'variable':
      return { name: expr.name };
    case 'and':
    case 'or':
      return { operands: expr.operands.map(json) };
    case 'not':
    case 'isNull':
    case 'cast':
      return { operand: json(expr.operand) };
    case 'compare':
    case 'arithmetic':
      return { operator: expr.operator, left: json(expr.left), right: json(expr.right) };
    case 'in':
      return { operand: json(expr.operand), list: expr.list.map(json) };
    case 'inSet':
      return { operands: expr.operands.map(json), rows: rows(expr) };
    case 'like':
      return { operand: json(expr.operand), pattern: expr.pattern };
    case 'case':
      return {
        branches: expr.branches.map(({ when, result }) => ({ when: json(when), result: json(result) })),
        otherwise: json(expr.otherwise),
      };
    case 'call':
      return { name: expr.name, args: expr.args.map(json) };
    case 'lookup':
      return lookupJson(expr.lookup, json);
    case 'keyedHash':
      return { operand: json(expr.operand), keyId: expr.keyId };
    case 'struct':
      return { values: expr.values.map(json) };
    case 'field':
      return { operand: json(expr.operand), name: expr.name };
    case 'transform':
      return { operand: json(expr.operand), variable: expr.variable, body: json(expr.body) };
    default:
      return unreachable(expr);
  }
}

function lookupJson(
  { tableId, tableName, where, keys, member }: Lookup,
  json: (child: Expr) => Json,
): Record<string, Json> {
  const pair = ({ outer, inner }: Lookup['keys'][number]): Json => ({
    outer: json(outer),
    inner: json(inner),
  });
  return {
    tableId,
    tableName,
    where: json(where),
    keys: keys.map(pair),
    member: member ? pair(member) : null,
  };
}
