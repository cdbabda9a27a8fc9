import { unreachable } from '#lib/errors';
import type { Expr, ExprOf } from '../expr.js';
import { functionOf } from '../functions/catalogue.js';
import { isSessionFunction } from '../functions/session.js';
import type { Call, CallSql } from '../functions/sql-function.js';
import { arithmeticSql } from '../operators/arithmetic-sql.js';
import { castSql } from '../operators/cast-sql.js';
import { comparisonSql } from '../operators/comparison.js';
import { likeSql } from '../operators/like.js';
import { printLiteral } from './literals.js';
import { inSetSql, inSql, lookupSql } from './membership.js';
import { fieldSql, structSql, transformSql } from './nested.js';
import { quoteName, quoteText, type Dialect } from './quoting.js';

export interface PrintOptions {
  /** Without it, or where it gives no key, the placeholder `<hash key>` is printed. */
  hashKey?(keyId: string): string | undefined;
  column?(path: readonly string[]): string;
  /** SQL for a set that the engine holds elsewhere. It is asked only where a subquery may stand. */
  set?(expr: ExprOf<'inSet'>, operandsSql: string[]): string | undefined;
}

/** Their SQL holds no TRY and no lambda, inside which DuckDB refuses a subquery. */
const TRANSPARENT: ReadonlySet<Expr['kind']> = new Set([
  'and',
  'or',
  'not',
  'isNull',
  'compare',
  'case',
  'struct',
]);

/** SQL that needs no parentheses around it. */
export function print(expr: Expr, dialect: Dialect, options: PrintOptions = {}): string {
  const inner = options.set && !TRANSPARENT.has(expr.kind) ? { ...options, set: undefined } : options;
  const sql = (child: Expr): string => print(child, dialect, inner);
  switch (expr.kind) {
    case 'literal':
      return printLiteral(expr.type, expr.value, dialect);
    case 'column':
      return options.column?.(expr.path) ?? columnSql(expr.path, dialect);
    case 'variable':
      return quoteName(expr.name, dialect);
    case 'and':
    case 'or':
      return `(${expr.operands.map(sql).join(` ${expr.kind.toUpperCase()} `)})`;
    case 'not':
      return expr.operand.kind === 'isNull'
        ? `(${sql(expr.operand.operand)} IS NOT NULL)`
        : `(NOT ${sql(expr.operand)})`;
    case 'isNull':
      return `(${sql(expr.operand)} IS NULL)`;
    case 'cast':
      return castSql(sql(expr.operand), expr.operand.type, expr.type, dialect);
    case 'compare':
      return comparisonSql(expr.operator, expr.left.type, sql(expr.left), sql(expr.right), dialect);
    case 'arithmetic':
      return arithmeticSql(expr, sql(expr.left), sql(expr.right), dialect);
    case 'in':
      return inSql(expr, sql, dialect);
    case 'inSet': {
      const operands = expr.operands.map(sql);
      return options.set?.(expr, operands) ?? inSetSql(expr, operands, dialect);
    }
    case 'like':
      return likeSql(sql(expr.operand), expr.pattern, dialect);
    case 'case': {
      const branches = expr.branches.map(({ when, result }) => `WHEN ${sql(when)} THEN ${sql(result)}`);
      return `CASE ${branches.join(' ')} ELSE ${sql(expr.otherwise)} END`;
    }
    case 'call':
      return callSql(expr, expr.args.map(sql), dialect);
    case 'lookup':
      return lookupSql(expr.lookup, sql, (child) => print(child, dialect), dialect);
    case 'keyedHash':
      return keyedHashSql(
        quoteText(options.hashKey?.(expr.keyId) ?? '<hash key>', dialect),
        sql(expr.operand),
        dialect,
      );
    case 'struct':
      return structSql(expr.type, expr.values.map(sql), dialect);
    case 'field':
      return fieldSql(sql(expr.operand), expr.name, dialect);
    case 'transform':
      return transformSql(expr, sql(expr.operand), sql(expr.body), dialect);
    default:
      return unreachable(expr);
  }
}

function columnSql([name, ...fields]: readonly string[], dialect: Dialect): string {
  // In DuckDB a.b could also be read as a table's column.
  return fields.reduce(
    (parent, field) =>
      dialect === 'duckdb' ? fieldSql(parent, field, dialect) : `${parent}.${quoteName(field, dialect)}`,
    quoteName(name!, dialect),
  );
}

function callSql(call: Call, args: string[], dialect: Dialect): string {
  // An engine's own current_user() is not the principal's.
  if (isSessionFunction(call.name)) throw new Error(`${call.name} must be bound before it is printed`);
  const { sql = {} } = functionOf(call);
  const form = sql[dialect] ?? (dialect === 'spark' ? undefined : sql.portable) ?? call.name;
  return typeof form === 'string'
    ? `${form}(${args.join(', ')})`
    : form(args as unknown as Parameters<CallSql>[0], call, dialect);
}

function keyedHashSql(key: string, text: string, dialect: Dialect): string {
  const keyed = `${key} || ${text}`;
  return {
    duckdb: `sha256(${keyed})`,
    spark: `sha2(${keyed}, 256)`,
    trino: `lower(to_hex(sha256(to_utf8(${keyed}))))`,
  }[dialect];
}
