import type { Position } from '#lib/errors';
import type { Syntax } from './syntax.js';

// A query as it was written. It stands beside `Syntax` because each can hold the other.

type Name = readonly string[];

/** An expression with the text that it was parsed from, which is what a policy stores. */
export interface WrittenExpression {
  readonly text: string;
  readonly syntax: Syntax;
}

/** A version, or a constant expression that gives a time. */
export type PointInTime = { readonly version: number } | { readonly timestamp: Syntax };

export type SelectSource =
  | { readonly kind: 'table'; readonly name: Name; readonly asOf?: PointInTime | undefined }
  | { readonly kind: 'changes'; readonly name: Name; readonly from: PointInTime; readonly to?: PointInTime };

export interface Aliased {
  readonly alias?: string | undefined;
  /** New names for the columns, in order. */
  readonly columns?: readonly string[] | undefined;
  readonly position?: Position;
}

/** Names a table, a view or a query of WITH. */
export type TableSyntax = SelectSource &
  Aliased & {
    /** In a function's body: the table that the name meant when it was written. */
    readonly tableId?: string;
  };

export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

/** A comma, CROSS JOIN and LATERAL VIEW are inner joins without a condition. */
export interface JoinSyntax {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly left: FromSyntax;
  readonly right: FromSyntax;
  readonly on?: Syntax;
  readonly using?: readonly string[] | 'natural';
  readonly position?: Position;
}

export type FromSyntax =
  | TableSyntax
  | JoinSyntax
  | (Aliased & { readonly kind: 'subquery'; readonly query: QuerySyntax; readonly lateral?: boolean })
  /** Its arguments may name the columns to its left. `outer` is that of LATERAL VIEW OUTER. */
  | (Aliased & { readonly kind: 'function'; readonly call: Syntax; readonly outer?: boolean });

export type SelectItem =
  | {
      readonly kind: 'star';
      readonly qualifier?: Name;
      readonly except?: readonly Name[];
      readonly position?: Position;
    }
  | {
      readonly kind: 'expression';
      readonly expression: WrittenExpression;
      readonly alias?: string;
      /** `AS (key, value)`, for a function that gives several columns. */
      readonly columns?: readonly string[];
    };

export interface OrderSyntax {
  readonly expression: Syntax;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** One item of GROUP BY. A plain expression is `keys` with one key. */
export type GroupingSyntax =
  | { readonly kind: 'rollup' | 'cube'; readonly groups: readonly (readonly Syntax[])[] }
  | { readonly kind: 'keys'; readonly keys: readonly Syntax[] }
  /** `listed` are the keys that Hive's form repeats before the sets. */
  | { readonly kind: 'sets'; readonly items: readonly GroupingSyntax[]; readonly listed?: readonly Syntax[] };

/** Without an offset, PRECEDING and FOLLOWING are UNBOUNDED. */
export interface FrameBound<Offset> {
  readonly side: 'preceding' | 'current' | 'following';
  readonly offset?: Offset | undefined;
}

export interface Frame<Offset> {
  readonly unit: 'rows' | 'range';
  readonly start: FrameBound<Offset>;
  readonly end: FrameBound<Offset>;
}

export interface WindowSyntax {
  /** A window of the WINDOW clause, which this one is or adds to. */
  readonly base?: string | undefined;
  readonly partitionBy: readonly Syntax[];
  readonly orderBy: readonly OrderSyntax[];
  readonly frame?: Frame<Syntax> | undefined;
}

export interface SelectSyntax {
  readonly kind: 'select';
  readonly distinct?: boolean;
  readonly items: readonly SelectItem[];
  readonly from?: FromSyntax | undefined;
  readonly where?: Syntax | undefined;
  readonly groupBy?: readonly GroupingSyntax[] | 'all' | undefined;
  readonly having?: Syntax | undefined;
  readonly windows?: readonly { readonly name: string; readonly window: WindowSyntax }[] | undefined;
  readonly qualify?: Syntax | undefined;
}

export type SetOperator = 'union' | 'intersect' | 'except';

export interface SetSyntax {
  readonly kind: 'set';
  readonly operator: SetOperator;
  readonly all: boolean;
  /** At least two, combined from the left. */
  readonly operands: readonly QueryBody[];
  readonly position?: Position;
}

export interface ValuesSyntax {
  readonly kind: 'values';
  readonly rows: readonly (readonly Syntax[])[];
}

export type QueryBody = SelectSyntax | SetSyntax | ValuesSyntax | QuerySyntax;

export interface CommonTable {
  readonly name: string;
  readonly columns?: readonly string[] | undefined;
  readonly query: QuerySyntax;
  readonly recursive: boolean;
  readonly position?: Position;
}

export interface QuerySyntax {
  readonly kind: 'query';
  readonly with: readonly CommonTable[];
  readonly body: QueryBody;
  readonly orderBy: readonly OrderSyntax[];
  readonly limit?: number | undefined;
  readonly offset?: number | undefined;
}
