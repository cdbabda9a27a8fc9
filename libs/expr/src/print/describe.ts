import { unreachable } from '#lib/errors';
import type { DataType, Scalar } from '../data-type.js';
import type { Expr, ExprOf, Lookup } from '../expr.js';
import { formatName } from '../names.js';
import { column } from '../tree/builders.js';
import { rewrite } from '../tree/traversal.js';
import { isNumeric, isTemporal, typeName } from '../type-rules.js';
import { formatScalar } from '../values/format.js';
import { printLiteral } from './literals.js';
import { quoteText } from './quoting.js';

const ITEMS_SHOWN = 20;

/** How tightly each form binds. */
const [OR, AND, NOT, TEST, SUM, PRODUCT, ATOM] = [1, 2, 3, 4, 5, 6, 7];

/** Text for people, in Spark's style, with long lists cut short. It is not meant to be run. */
export function describe(expr: Expr): string {
  return phrase(expr)[1];
}

function within(expr: Expr, needed: number): string {
  const [binding, text] = phrase(expr);
  return binding < needed ? `(${text})` : text;
}

function phrase(expr: Expr): [binding: number, text: string] {
  switch (expr.kind) {
    case 'literal':
      return [ATOM, valueText(expr.type, expr.value)];
    case 'column':
      return [ATOM, formatName(expr.path)];
    case 'variable':
      return [ATOM, formatName([expr.name])];
    case 'and':
    case 'or':
      return [
        expr.kind === 'or' ? OR : AND,
        expr.operands.map((e) => within(e, NOT)).join(` ${expr.kind.toUpperCase()} `),
      ];
    case 'not': {
      const { operand } = expr;
      const inline = operand.kind === 'isNull' || operand.kind === 'in' || operand.kind === 'like';
      return inline ? [TEST, test(operand, 'NOT ')] : [NOT, `NOT ${within(operand, SUM)}`];
    }
    case 'isNull':
    case 'in':
    case 'like':
      return [TEST, test(expr, '')];
    case 'inSet':
      return [TEST, setText(expr)];
    case 'compare':
      return [TEST, `${within(expr.left, SUM)} ${expr.operator} ${within(expr.right, SUM)}`];
    case 'arithmetic': {
      const binding = expr.operator === '+' || expr.operator === '-' ? SUM : PRODUCT;
      return [binding, `${within(expr.left, binding)} ${expr.operator} ${within(expr.right, binding + 1)}`];
    }
    case 'cast':
      return [ATOM, `CAST(${describe(expr.operand)} AS ${typeName(expr.type)})`];
    case 'case': {
      const branches = expr.branches.map(
        ({ when, result }) => `WHEN ${describe(when)} THEN ${describe(result)}`,
      );
      return [ATOM, `CASE ${branches.join(' ')} ELSE ${describe(expr.otherwise)} END`];
    }
    case 'call':
      return [ATOM, `${expr.name}(${expr.args.map(describe).join(', ')})`];
    case 'lookup':
      return [TEST, lookupText(expr.lookup)];
    case 'keyedHash':
      return [ATOM, `keyed_hash(${describe(expr.operand)})`];
    case 'struct':
      return [ATOM, `struct(${expr.values.map(describe).join(', ')})`];
    case 'field':
      return [ATOM, `${within(expr.operand, ATOM)}.${formatName([expr.name])}`];
    case 'transform':
      return [
        ATOM,
        `transform(${describe(expr.operand)}, ${formatName([expr.variable])} -> ${describe(expr.body)})`,
      ];
    default:
      return unreachable(expr);
  }
}

function valueText(type: DataType, value: Scalar): string {
  if (value === null) return 'NULL';
  if (isTemporal(type)) return `${typeName(type)} '${formatScalar(type, value)}'`;
  if (!isNumeric(type) || (typeof value === 'number' && !Number.isFinite(value)))
    return printLiteral(type, value, 'spark');
  return formatScalar(type, value);
}

function listText<Item>(items: readonly Item[], text: (item: Item) => string): string {
  const more = items.length > ITEMS_SHOWN ? `, … ${items.length - ITEMS_SHOWN} more` : '';
  return `(${items.slice(0, ITEMS_SHOWN).map(text).join(', ')}${more})`;
}

function test(expr: ExprOf<'not' | 'isNull' | 'cast' | 'in' | 'like'>, not: string): string {
  const operand = within(expr.operand, SUM);
  if (expr.kind === 'in') return `${operand} ${not}IN ${listText(expr.list, describe)}`;
  if (expr.kind === 'like') return `${operand} ${not}LIKE ${quoteText(expr.pattern, 'spark')}`;
  return `${operand} IS ${not}NULL`;
}

function setText({ operands, rows }: ExprOf<'inSet'>): string {
  const tuple = (parts: readonly string[]): string =>
    parts.length === 1 ? parts[0]! : `(${parts.join(', ')})`;
  const list = listText(rows, (row) => tuple(row.map((value, i) => valueText(operands[i]!.type, value))));
  return `${tuple(operands.map((operand) => within(operand, SUM)))} IN ${list}`;
}

function lookupText({ tableName, where, keys, member }: Lookup): string {
  const qualified = (expr: Expr): Expr =>
    rewrite(expr, (part) =>
      part.kind === 'column' ? column([...tableName.slice(-1), ...part.path], part.type) : undefined,
    );
  const conditions = [
    ...(where.kind === 'literal' && where.value === true ? [] : [within(qualified(where), AND)]),
    ...keys.map(({ outer, inner }) => `${within(qualified(inner), SUM)} = ${within(outer, SUM)}`),
  ];
  const source = `FROM ${formatName(tableName)}${conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : ''}`;
  if (!member) return `EXISTS (SELECT 1 ${source})`;
  return `${within(member.outer, SUM)} IN (SELECT ${describe(qualified(member.inner))} ${source})`;
}
