import type { DataType, Field, FromSyntax, QuerySyntax, Syntax } from '#lib/expr';
import type { PolicyCall } from './function-policy-statement.js';
import type { Name, OnExisting, Pairs, PointInTime, WrittenExpression } from './statement.js';

export type RowSource =
  | { readonly kind: 'select'; readonly query: QuerySyntax }
  | { readonly kind: 'values'; readonly rows: readonly (readonly Syntax[])[] };

export interface Assignment {
  readonly column: Name;
  readonly value: Syntax;
}

export type MergeAction =
  | { readonly action: 'update'; readonly set: readonly Assignment[] | '*' }
  | { readonly action: 'delete' }
  /** Without `columns`, the values are those of the table's columns in order. */
  | {
      readonly action: 'insert';
      readonly columns?: readonly string[];
      readonly values: readonly Syntax[] | '*';
    };

export type MergeClause = MergeAction & {
  readonly on: 'matched' | 'notMatched' | 'notMatchedBySource';
  readonly when?: Syntax;
};

export type ColumnPosition = 'first' | { readonly after: string };

export type Alteration =
  | {
      readonly kind: 'addColumn';
      readonly parent: Name;
      readonly field: Field;
      readonly position?: ColumnPosition;
      readonly mask?: PolicyCall;
    }
  | { readonly kind: 'dropColumn'; readonly column: Name; readonly ifExists: boolean }
  | { readonly kind: 'renameColumn'; readonly column: Name; readonly to: string }
  | { readonly kind: 'setColumnType'; readonly column: Name; readonly type: DataType }
  | { readonly kind: 'setNullable'; readonly column: Name; readonly nullable: boolean }
  | { readonly kind: 'moveColumn'; readonly column: Name; readonly position: ColumnPosition }
  | { readonly kind: 'addConstraint'; readonly name: string; readonly check: string }
  | { readonly kind: 'dropConstraint'; readonly name: string; readonly ifExists: boolean }
  | { readonly kind: 'setProperties'; readonly properties: Pairs }
  | { readonly kind: 'unsetProperties'; readonly names: readonly string[]; readonly ifExists: boolean };

export type WriteSetting = 'userMetadata' | 'txnAppId' | 'txnVersion';

interface OnTable {
  readonly table: Name;
}

interface OnRows extends OnTable {
  readonly alias?: string;
  /** Other tables that the statement joins. Only a foreign text has them. */
  readonly from?: FromSyntax;
  readonly where?: WrittenExpression;
}

/** The fields of each statement that writes to a table's log. */
export interface WriteStatementFields {
  cloneTable: {
    readonly name: Name;
    readonly onExisting: OnExisting;
    readonly source: Name;
    readonly asOf?: PointInTime;
    readonly location?: string;
    readonly properties?: Pairs;
    readonly comment?: string;
  };
  convertToDelta: { readonly location: string; readonly partitionedBy?: readonly Field[] };
  insert: OnTable & {
    readonly overwrite: boolean;
    readonly evolve: boolean;
    /** The columns that the source fills in order. Without them it is all, unless `byName`. */
    readonly columns?: readonly string[];
    readonly byName?: boolean;
    /** Constant values of partition columns. An overwrite then replaces only that partition. */
    readonly partition?: readonly Assignment[];
    readonly replaceWhere?: WrittenExpression;
    readonly source: RowSource;
  };
  copyInto: OnTable & {
    readonly from: string;
    readonly columns?: readonly string[];
    readonly format: 'PARQUET' | 'CSV' | 'JSON';
    readonly formatOptions: Pairs;
    readonly evolve: boolean;
    readonly force: boolean;
  };
  update: OnRows & { readonly set: readonly Assignment[] };
  delete: OnRows;
  merge: OnTable & {
    readonly alias?: string;
    readonly evolve: boolean;
    readonly source: RowSource;
    readonly sourceAlias?: string;
    readonly sourceColumns?: readonly string[];
    readonly on: Syntax;
    readonly clauses: readonly MergeClause[];
  };
  alterTable: OnTable & { readonly changes: readonly Alteration[] };
  showTableProperties: OnTable & { readonly key?: string };
  restore: OnTable & { readonly to: PointInTime };
  optimize: OnTable & {
    readonly where?: WrittenExpression;
    readonly zorderBy?: readonly Name[];
    readonly async?: boolean;
  };
  repairTable: OnTable & { readonly dryRun: boolean };
  checkpoint: OnTable;
  /** RESET has no value. */
  setWriteSetting: { readonly setting: WriteSetting; readonly value?: string };
}
