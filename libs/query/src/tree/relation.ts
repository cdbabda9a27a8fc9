import type { DataType, Expr, Frame, JoinType, SetOperator } from '#lib/expr';

/** An expression names a column by its id, which is unique in the whole query. No written name is left in the tree. */
export interface Column {
  readonly id: string;
  readonly type: DataType;
}

export interface Value {
  readonly expr: Expr;
  /** In a write: a row on which `when` is TRUE is refused, in the name of `column`. */
  readonly failure?: { readonly when: Expr; readonly column: string } | undefined;
}

export interface Projected extends Value {
  readonly column: Column;
}

export interface SortKey {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** What the engine computes over many rows. Those that readers call are built from these. */
export type CallName =
  | 'count'
  | 'sum'
  | 'avg'
  | 'min'
  | 'max'
  | 'first'
  | 'last'
  | 'min_by'
  | 'max_by'
  | 'bool_and'
  | 'bool_or'
  | 'bit_and'
  | 'bit_or'
  | 'bit_xor'
  | 'stddev_samp'
  | 'stddev_pop'
  | 'var_samp'
  | 'var_pop'
  | 'covar_samp'
  | 'covar_pop'
  | 'corr'
  | 'percentile'
  | 'percentile_disc'
  | 'mode'
  | 'collect_list'
  | 'string_agg'
  | 'grouping'
  | 'row_number'
  | 'rank'
  | 'dense_rank'
  | 'percent_rank'
  | 'cume_dist'
  | 'ntile'
  | 'lag'
  | 'lead'
  | 'nth_value';

export interface Window {
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly SortKey[];
  /** Offsets are constants: of rows, of the key's own numbers, of days for a date and of microseconds for a time. */
  readonly frame?: Frame<Expr> | undefined;
}

/** An aggregate or a window function. Each of its expressions is a column of the input or a constant. */
export interface Call {
  readonly column: Column;
  readonly name: CallName;
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly ignoreNulls: boolean;
  readonly filter?: Expr | undefined;
  /** The order in which an aggregate takes its rows. */
  readonly orderBy: readonly SortKey[];
  readonly over?: Window | undefined;
}

/** A relation, and which of its columns count, in order. */
export interface Selection {
  readonly relation: Relation;
  readonly columns: readonly Column[];
}

/** A checked query. Scalar expressions cannot fail and hold no aggregate or subquery: those are nodes, which give a column. */
export type Relation =
  /** The visible rows and masked values of a table. `where` lets it skip files. */
  | {
      readonly kind: 'scan';
      readonly table: number;
      readonly restricted: boolean;
      readonly columns: readonly (Column & { readonly field: string })[];
      readonly where: Expr;
    }
  | {
      readonly kind: 'values';
      readonly columns: readonly Column[];
      readonly rows: readonly (readonly Value[])[];
    }
  /** A column that is only passed on may keep its id. */
  | { readonly kind: 'project'; readonly input: Relation; readonly values: readonly Projected[] }
  | { readonly kind: 'filter'; readonly input: Relation; readonly condition: Expr }
  /** Where it is lateral, the right side may name the columns of the left. */
  | {
      readonly kind: 'join';
      readonly type: JoinType;
      readonly left: Relation;
      readonly right: Relation;
      readonly condition: Expr;
      readonly lateral: boolean;
    }
  /** Also DISTINCT, which has no calls. Keys are columns of the input, and keep their ids. */
  | {
      readonly kind: 'aggregate';
      readonly input: Relation;
      readonly keys: readonly Column[];
      readonly sets?: readonly (readonly Column[])[] | undefined;
      readonly calls: readonly Call[];
    }
  | { readonly kind: 'window'; readonly input: Relation; readonly calls: readonly Call[] }
  /** Adds the outcome of a subquery, which may name the columns of the input. */
  | {
      readonly kind: 'subquery';
      readonly input: Relation;
      readonly column: Column;
      readonly test: 'scalar' | 'exists' | 'in';
      /** For IN, one for each column of the query, and of its type. */
      readonly operands: readonly Expr[];
      readonly query: Selection;
      /** The query names a column from outside itself. */
      readonly correlated: boolean;
    }
  /** Gives a row for each element of an array, or for each key and value of a map. */
  | {
      readonly kind: 'explode';
      readonly input: Relation;
      readonly operand: Expr;
      readonly outer: boolean;
      readonly position?: Column | undefined;
      readonly columns: readonly Column[];
    }
  | {
      readonly kind: 'set';
      readonly operator: SetOperator;
      readonly all: boolean;
      readonly columns: readonly Column[];
      readonly operands: readonly Selection[];
    }
  | { readonly kind: 'sort'; readonly input: Relation; readonly keys: readonly SortKey[] }
  | {
      readonly kind: 'limit';
      readonly input: Relation;
      readonly limit: number | undefined;
      readonly offset: number;
    }
  /** Marks where a view ends. The rows that it leaves out are hidden from its reader, as a row filter's are. */
  | { readonly kind: 'view'; readonly input: Relation };

export type RelationOf<Kind extends Relation['kind']> = Extract<Relation, { readonly kind: Kind }>;

export interface CheckedQuery {
  readonly relation: Relation;
  /** Names may repeat. */
  readonly columns: readonly (Column & { readonly name: string })[];
}
