import { unreachable } from '#lib/errors';
import {
  and,
  column,
  digest,
  FALSE,
  isBounded,
  or,
  rewrite,
  simplify,
  simplifyPredicate,
  TRUE,
  Types,
  type DataType,
  type Expr,
} from '#lib/expr';
import { refTo, substituted } from '../tree/expressions.js';
import type { Column, Relation, RelationOf } from '../tree/relation.js';
import { argumentsOf, arrangingOf, expressionsOf, nodesOf, outputOf } from '../tree/traversal.js';
import { inlined, type NamedExpr } from './scan-query.js';

/** What a reader's policies leave of a table, over its stored columns. */
export interface TableFormula {
  readonly predicate: Expr;
  readonly columns: readonly NamedExpr[];
}

/** Stands for something that no expression can say. Two are equal only where all that they depend on is. */
function unknown(what: string, inputs: readonly Expr[], type: DataType = Types.boolean): Expr {
  const label = column([what, ...inputs.map((input) => digest(input))], type);
  return column([digest(label)], type);
}

/**
 * A query's result as expressions over its tables' stored values, to compare the same query under two sets of
 * policies without any data. Where one `rows` implies the other, it gives no row that the other does not.
 */
export class SymbolicResult {
  /** FALSE only where there are never any. */
  readonly rows: Expr;
  private readonly values = new Map<string, Expr>();
  private readonly scans = new Map<number, number>();

  constructor(
    relation: Relation,
    private readonly tables: readonly TableFormula[],
  ) {
    this.rows = this.rowsOf(relation);
  }

  /** Of an expression over the query's columns. */
  valueOf(expr: Expr): Expr {
    return simplify(substituted(expr, (id) => this.values.get(id)));
  }

  private define({ id, type }: Column, value: Expr): void {
    this.values.set(id, isBounded(value) ? value : unknown('value', [value], type));
  }

  private obscure(
    columns: readonly Column[],
    what: string,
    inputsOf: (each: Column, place: number) => Expr[],
  ): void {
    for (const [place, each] of columns.entries())
      this.define(each, unknown(`${what} ${place}`, inputsOf(each, place), each.type));
  }

  /** Where a row may get NULL in their place, not even a constant is known. */
  private mayBeNull(columns: readonly Column[]): void {
    for (const each of columns) this.define(each, unknown('or null', [this.valueOf(refTo(each))], each.type));
  }

  private valuesIn(node: Relation): Expr[] {
    return expressionsOf(node).map((expr) => this.valueOf(expr));
  }

  private orderOf(relation: Relation): Expr[] {
    return nodesOf(relation).flatMap((node) => (node.kind === 'sort' ? this.valuesIn(node) : []));
  }

  private rowsOf(node: Relation): Expr {
    return simplifyPredicate(this.conditionOf(node));
  }

  private conditionOf(node: Relation): Expr {
    switch (node.kind) {
      case 'scan':
        return this.scanned(node);
      case 'values':
        for (const [place, each] of node.columns.entries()) {
          const cells = node.rows.map((row) => this.valueOf(row[place]!.expr));
          this.define(each, cells.length === 1 ? cells[0]! : unknown('values', cells, each.type));
        }
        return TRUE;
      case 'join':
        return this.joined(node);
      case 'set':
        return this.combined(node);
      default:
        return this.after(node, this.rowsOf(node.input));
    }
  }

  private after(node: Extract<Relation, { input: Relation }>, rows: Expr): Expr {
    switch (node.kind) {
      case 'view':
      case 'sort':
        return rows;
      case 'filter':
        return and(rows, this.valueOf(node.condition));
      case 'project':
        for (const { column: each, expr } of node.values) this.define(each, this.valueOf(expr));
        return rows;
      case 'limit':
        return node.limit === 0 ? FALSE : and(rows, unknown('limit', [rows, ...this.orderOf(node)]));
      case 'explode':
        this.obscure([...node.columns, ...(node.position ? [node.position] : [])], 'element', () =>
          this.valuesIn(node),
        );
        return and(rows, unknown('elements', this.valuesIn(node)));
      case 'subquery': {
        const inputs = [this.rowsOf(node.query.relation), ...this.valuesIn(node)];
        this.obscure([node.column], node.test, () => inputs);
        return rows;
      }
      case 'window':
      case 'aggregate':
        return this.summarized(node, rows);
      default:
        return unreachable(node);
    }
  }

  private scanned({ table, columns, where }: RelationOf<'scan'>): Expr {
    const count = (this.scans.get(table) ?? 0) + 1;
    this.scans.set(table, count);
    const formula = this.tables[table]!;
    // A condition on one scan says nothing about a column of the same name in another.
    const own = (expr: Expr): Expr =>
      rewrite(expr, (part) =>
        part.kind === 'column' ? column([`${table} ${count}`, ...part.path], part.type) : undefined,
      );
    for (const each of columns)
      this.define(each, own(inlined(column([each.field], each.type), formula.columns)));
    return and(own(formula.predicate), this.valueOf(where));
  }

  private summarized(node: RelationOf<'aggregate' | 'window'>, rows: Expr): Expr {
    const keys = node.kind === 'aggregate' ? node.keys.map((key) => this.valueOf(refTo(key))) : [];
    const shared = [rows, ...keys, ...this.orderOf(node)];
    for (const call of node.calls) {
      const inputs = [...argumentsOf(call), ...arrangingOf(call)].map((expr) => this.valueOf(expr));
      this.obscure([call.column], call.name, () => [...shared, ...inputs]);
    }
    if (node.kind === 'window') return rows;
    // A total is there even where no row is.
    if (keys.length === 0) return unknown('total', []);
    if (!node.sets) return and(rows, unknown('groups', keys));
    this.mayBeNull(node.keys);
    return unknown('groups', [rows, ...keys]);
  }

  private joined(node: RelationOf<'join'>): Expr {
    const [left, right] = [this.rowsOf(node.left), this.rowsOf(node.right)];
    const condition = this.valueOf(node.condition);
    const { type } = node;
    if (type === 'inner' || type === 'semi') return and(left, right, condition);
    if (type === 'left' || type === 'full') this.mayBeNull(outputOf(node.right));
    if (type === 'right' || type === 'full') this.mayBeNull(outputOf(node.left));
    if (type === 'full') return and(or(left, right), unknown(type, [left, right, condition]));
    const [kept, other] = type === 'right' ? [right, left] : [left, right];
    return and(kept, unknown(type, [other, condition]));
  }

  private combined(node: RelationOf<'set'>): Expr {
    const conditions = node.operands.map(({ relation }) => this.rowsOf(relation));
    const compared = this.valuesIn(node);
    this.obscure(node.columns, 'either', (_, place) =>
      node.operands.map(({ columns }) => this.valueOf(refTo(columns[place]!))),
    );
    if (node.operator !== 'union')
      return and(conditions[0]!, unknown(node.operator, [...conditions.slice(1), ...compared]));
    const rows = or(...conditions.map((condition, place) => and(unknown(`operand ${place}`, []), condition)));
    return node.all ? rows : and(rows, unknown('distinct', compared));
  }
}
