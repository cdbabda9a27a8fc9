import { and, column, columnsOf, conjunctsOf, type Expr, type Field, rewrite, TRUE } from '#lib/expr';
import { indexOfColumn } from '../engine/layer.js';

export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
  /** In `select`, a row on which this is TRUE fails the query. A write thus refuses what a read gives as NULL. */
  readonly failure?: Expr | undefined;
}

export interface SortKey {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** The parts apply in the order in which they stand here. */
export interface Query {
  /** Over the table's raw columns. */
  readonly rowFilter?: Expr | undefined;
  /** The only columns that the later parts see, computed from the raw ones. Default: all, as they are. */
  readonly view?: readonly NamedExpr[] | undefined;
  readonly where?: Expr | undefined;
  /** Default: the whole view. */
  readonly select?: readonly NamedExpr[] | undefined;
  readonly distinct?: boolean | undefined;
  /** Gives one row, with the number of rows under this name. */
  readonly countAs?: string | undefined;
  readonly orderBy?: readonly SortKey[] | undefined;
  readonly offset?: number | undefined;
  readonly limit?: number | undefined;

  readonly hashKey?: ((keyId: string) => string) | undefined;
  /** Folders outside the table from which its log may name files, also through symbolic links. */
  readonly outsideRoots?: readonly string[] | undefined;
  /** Reads the files in the order of their names. A snapshot's own order depends on how it was loaded. */
  readonly sortsFiles?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export function everyColumn(fields: readonly Pick<Field, 'name' | 'type'>[]): NamedExpr[] {
  return fields.map(({ name, type }) => ({ name, expr: column([name], type) }));
}

/** What may skip files. A condition on a masked column says nothing about the raw values, and is left out. */
export function skippingPredicate({ rowFilter = TRUE, where = TRUE, view }: Query): Expr {
  if (!view) return and(rowFilter, where);
  const rawPathOf = ([name = '', ...nested]: readonly string[]): string[] | undefined => {
    const source = view[indexOfColumn(view, name)]?.expr;
    return source?.kind === 'column' ? [...source.path, ...nested] : undefined;
  };
  const overRaw = conjunctsOf(where)
    .filter((conjunct) => columnsOf(conjunct).every((path) => rawPathOf(path) !== undefined))
    .map((conjunct) =>
      rewrite(conjunct, (expr) =>
        expr.kind === 'column' ? column(rawPathOf(expr.path)!, expr.type) : undefined,
      ),
    );
  return and(rowFilter, ...overRaw);
}
