import type { Expr } from '#lib/expr';
import type { NamedExpr } from '../read/query.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { FileSlice } from './file-slice.js';
import type { SourceFile } from './source-file.js';

/** Which rows and columns of a source file are served. The expressions are over the table's raw columns. */
export interface FileShape {
  readonly rowFilter: Expr;
  /** The served file's columns, in order. */
  readonly view: readonly NamedExpr[];
  /** Whether the reader has a row filter on the table, even one that every row of this file passes. */
  readonly hidesRows: boolean;
}

/** What is known of the rows that a slice and its filter leave. It is plain JSON. */
export interface VisibleRows {
  readonly rowCount: number;
  /** As a Delta log spells them. */
  readonly stats: string;
  /** The sum of `plainBytesSql` over these rows, by the name of a column of `columnsToMeasure`. */
  readonly measuredBytes?: Readonly<Record<string, number>> | undefined;
}

/** Everything that decides a served file's size and bytes. It has at least one visible row. */
export interface FileSpec {
  readonly snapshot: Snapshot;
  readonly slice: FileSlice;
  readonly source: SourceFile;
  readonly shape: FileShape;
  readonly visible: Pick<VisibleRows, 'rowCount' | 'measuredBytes'>;
}
