import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { type KeyInfo, TableKeys } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import type { Name } from '#lib/sql';
import { int, listed, type ListedColumns, type Result, text } from '../results/result.js';

/** A catalog, a schema and a table, as far as a request gives them. */
type Written = readonly (string | undefined)[];

/** One column of a key. */
type Row = KeyInfo & { readonly index: number };

const NO_ACTION = 3;
const INITIALLY_DEFERRED = 5;

const own = (level: number): ListedColumns<Row>[string] => text((row: Row) => row.table[level]);
const parent = (level: number): ListedColumns<Row>[string] =>
  text((row: Row) => row.references?.table[level]);
const column = text((row: Row) => row.columns[row.index]);
const parentColumn = text((row: Row) => row.references?.columns[row.index]);
const place = int((row: Row) => row.index + 1);
const keyName = text((row: Row) => row.name);
const rule = int<Row>(() => NO_ACTION);
const deferrability = int<Row>(() => INITIALLY_DEFERRED);

const SHOWN: ListedColumns<Row> = {
  catalogName: own(0),
  namespace: own(1),
  tableName: own(2),
  col_name: column,
  keySeq: place,
  constraintName: keyName,
};

const isAmong = (name: Name, written: Written): boolean =>
  written.every((part, level) => !part || part.toLowerCase() === name[level]);

/** Primary and foreign keys, for JDBC's metadata calls and for the statements that Databricks' drivers send. */
@Injectable()
export class KeyListings {
  constructor(private readonly keys: TableKeys) {}

  async primaryKeys(caller: Caller, table: Written): Promise<Result> {
    return listed([await this.rows(caller, table, 'primary')], {
      TABLE_CAT: own(0),
      TABLE_SCHEM: own(1),
      TABLE_NAME: own(2),
      COLUMN_NAME: column,
      KEY_SEQ: place,
      PK_NAME: keyName,
    });
  }

  async crossReferences(caller: Caller, parents: Written, children: Written): Promise<Result> {
    const rows = await (children[2]
      ? this.rows(caller, children, 'foreign')
      : this.rows(caller, parents, 'referring'));
    return listed(
      [rows.filter((row) => isAmong(row.table, children) && isAmong(row.references!.table, parents))],
      {
        PKTABLE_CAT: parent(0),
        PKTABLE_SCHEM: parent(1),
        PKTABLE_NAME: parent(2),
        PKCOLUMN_NAME: parentColumn,
        FKTABLE_CAT: own(0),
        FKTABLE_SCHEM: own(1),
        FKTABLE_NAME: own(2),
        FKCOLUMN_NAME: column,
        KEY_SEQ: place,
        UPDATE_RULE: rule,
        DELETE_RULE: rule,
        FK_NAME: keyName,
        PK_NAME: text((row) => row.references?.name),
        DEFERRABILITY: deferrability,
      },
    );
  }

  async show(caller: Caller, table: Name, of: 'primary' | 'foreign'): Promise<Result> {
    return listed([await this.rows(caller, table, of)], {
      ...SHOWN,
      ...(of === 'foreign' && {
        parentCatalogName: parent(0),
        parentNamespace: parent(1),
        parentTableName: parent(2),
        parentColName: parentColumn,
        updateRule: rule,
        deleteRule: rule,
        deferrability,
      }),
    });
  }

  /** None for a table that is not there, or not fully named. */
  private async rows(
    caller: Caller,
    table: Written,
    of: 'primary' | 'foreign' | 'referring',
  ): Promise<Row[]> {
    const name = table.flatMap((part) => part || []);
    if (name.length < 3) return [];
    const keys = await this.keys
      .list(caller, name, { referring: of === 'referring' })
      .catch((error: unknown) => {
        if (hasCode(error, 'NOT_FOUND')) return [];
        throw error;
      });
    return keys
      .filter(({ references }) => (references === null) === (of === 'primary'))
      .flatMap((key) => key.columns.map((_, index) => ({ ...key, index })));
  }
}
