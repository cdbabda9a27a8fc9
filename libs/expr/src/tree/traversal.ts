import { unreachable } from '#lib/errors';
import type { Expr, Lookup } from '../expr.js';
import { node } from './builders.js';

type Mapper = (expr: Expr) => Expr;

/** The expressions directly under a node. Of a lookup, only those that read the governed table. */
export function childrenOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'literal':
    case 'column':
    case 'variable':
      return [];
    case 'and':
    case 'or':
    case 'inSet':
      return expr.operands;
    case 'not':
    case 'isNull':
    case 'cast':
    case 'like':
    case 'keyedHash':
    case 'field':
      return [expr.operand];
    case 'compare':
    case 'arithmetic':
      return [expr.left, expr.right];
    case 'in':
      return [expr.operand, ...expr.list];
    case 'case':
      return [...expr.branches.flatMap(({ when, result }) => [when, result]), expr.otherwise];
    case 'call':
      return expr.args;
    case 'struct':
      return expr.values;
    case 'transform':
      return [expr.operand, expr.body];
    case 'lookup':
      return pairsOf(expr.lookup).map((pair) => pair.outer);
    default:
      return unreachable(expr);
  }
}

/** The node with each child replaced, or the node itself where none changed. */
function mapChildren(expr: Expr, fn: Mapper): Expr {
  const before = childrenOf(expr);
  const after = before.map((child) => fn(child));
  return after.every((child, i) => child === before[i]) ? expr : node(withChildren(expr, after));
}

function withChildren(expr: Expr, children: readonly Expr[]): Expr {
  let taken = 0;
  const next = (): Expr => children[taken++]!;
  switch (expr.kind) {
    case 'literal':
    case 'column':
    case 'variable':
      return expr;
    case 'and':
    case 'or':
    case 'inSet':
      return { ...expr, operands: children };
    case 'not':
    case 'isNull':
    case 'cast':
    case 'like':
    case 'keyedHash':
    case 'field':
      return { ...expr, operand: next() };
    case 'compare':
    case 'arithmetic':
      return { ...expr, left: next(), right: next() };
    case 'in':
      return { ...expr, operand: next(), list: children.slice(1) };
    case 'case':
      return {
        ...expr,
        branches: expr.branches.map(() => ({ when: next(), result: next() })),
        otherwise: next(),
      };
    case 'call':
      return { ...expr, args: children };
    case 'struct':
      return { ...expr, values: children };
    case 'transform':
      return { ...expr, operand: next(), body: next() };
    case 'lookup':
      return { ...expr, lookup: mapSide(expr.lookup, 'outer', next) };
    default:
      return unreachable(expr);
  }
}

function pairsOf({ keys, member }: Lookup): Lookup['keys'] {
  return member ? [...keys, member] : keys;
}

function mapSide(lookup: Lookup, side: 'outer' | 'inner', fn: Mapper): Lookup {
  const keys = lookup.keys.map((pair) => ({ ...pair, [side]: fn(pair[side]) }));
  const { member } = lookup;
  return { ...lookup, keys, ...(member && { member: { ...member, [side]: fn(member[side]) } }) };
}

/** Like `mapChildren`, but also reaches the expressions of a lookup that read its mapping table. */
export function mapAllChildren(expr: Expr, fn: Mapper): Expr {
  const mapped = mapChildren(expr, fn);
  if (mapped.kind !== 'lookup') return mapped;
  return node({
    ...mapped,
    lookup: { ...mapSide(mapped.lookup, 'inner', fn), where: fn(mapped.lookup.where) },
  });
}

export function allChildrenOf(expr: Expr): readonly Expr[] {
  if (expr.kind !== 'lookup') return childrenOf(expr);
  return [...pairsOf(expr.lookup).flatMap(({ outer, inner }) => [outer, inner]), expr.lookup.where];
}

/** Replaces nodes from the top down, and does not look inside a replacement or at a mapping table's side. */
export function rewrite(expr: Expr, fn: (expr: Expr) => Expr | undefined): Expr {
  return fn(expr) ?? mapChildren(expr, (child) => rewrite(child, fn));
}

/** Visits every node, parents first, including all of a lookup. */
export function walk(expr: Expr, visit: (expr: Expr) => void): void {
  visit(expr);
  for (const child of allChildrenOf(expr)) walk(child, visit);
}

/** The distinct paths that an expression reads from the governed table. */
export function columnsOf(expr: Expr): string[][] {
  const paths = new Map<string, string[]>();
  const collect = (current: Expr): void => {
    if (current.kind === 'column') paths.set(JSON.stringify(current.path), [...current.path]);
    for (const child of childrenOf(current)) collect(child);
  };
  collect(expr);
  return [...paths.values()];
}

export function conjunctsOf(expr: Expr): Expr[] {
  return expr.kind === 'and' ? expr.operands.flatMap(conjunctsOf) : [expr];
}
