import {
  failureOf,
  isFalse,
  simplify,
  type Bindings,
  type CommonTable,
  type DataType,
  type Expr,
  type QuerySyntax,
} from '#lib/expr';
import { requireWithin, type QueryLimit } from '../limits.js';
import type { BoundQuery, QueryTable } from '../sources.js';
import type { Column, Relation, Value } from '../tree/relation.js';
import { Names, type Named } from './names.js';

export interface Output {
  readonly name: string;
  /** An expression without an alias as it was written, which is its name in the views of release 0.1.0. */
  readonly text?: string | undefined;
  /** Undefined in a view, for one that is made from a hidden column. */
  readonly column: Column | undefined;
}

export interface Checked {
  readonly relation: Relation;
  readonly outputs: readonly Output[];
}

/** What FROM gives. */
export interface Input {
  readonly relation: Relation;
  readonly columns: readonly Named[];
}

/** What all parts of one query share. */
export class Compilation {
  private readonly counts = new Map<QueryLimit, number>();
  private columnCount = 0;

  constructor(
    readonly tables: readonly QueryTable[],
    readonly bindings: Bindings | null,
    /** The way back to the top of the recursion. */
    readonly checkQuery: (query: QuerySyntax, context: Context) => Checked,
  ) {}

  newColumn(type: DataType): Column {
    this.count('terms');
    return { id: `v${this.columnCount++}`, type };
  }

  count(limit: QueryLimit, more = 1): void {
    const count = (this.counts.get(limit) ?? 0) + more;
    this.counts.set(limit, count);
    requireWithin(limit, count);
  }
}

/** A query of WITH, which is checked anew at each use. */
export interface Definition {
  readonly table: CommonTable;
  readonly context: Context;
  isUsed: boolean;
}

/** Where in a query the checking stands. */
export interface Context {
  readonly compilation: Compilation;
  readonly sources: BoundQuery['sources'];
  readonly definitions: ReadonlyMap<string, Definition>;
  readonly outer: Names | undefined;
  readonly depth: number;
  readonly isInView: boolean;
  /** The values go into a write, which refuses one that cannot be computed where a read gives NULL. */
  readonly isWritten: boolean;
}

export function namesOf(columns: readonly Named[], { compilation, isInView, outer }: Context): Names {
  compilation.count('terms', columns.length);
  const mayHideFields = isInView && compilation.tables.some(({ allColumns }) => allColumns);
  return new Names(columns, mayHideFields, (count) => compilation.count('searches', count), outer);
}

/** `written` is not simplified yet, which would fold its failures away. */
export function valueOf(written: Expr, column: string, { isWritten }: Context): Value {
  const when = isWritten ? failureOf(written) : undefined;
  return { expr: simplify(written), failure: when && !isFalse(when) ? { when, column } : undefined };
}
