import { TRUE } from '#lib/expr';
import type { DeltaTable } from '../../delta-table.js';
import type { EngineRows } from '../../rows/engine-rows.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Constraint } from '../definition/constraints.js';
import { evolved } from '../definition/evolution.js';
import { insertRows } from '../rewriting/rewrite-files.js';
import { type AppendInput, inputOf } from '../rows/append-input.js';
import { convertedRowsSql } from '../rows/conversion.js';
import { conditionOf, type Expression, predicateParameter, textOf } from '../rows/expressions.js';
import { checkedRowsSql } from '../rows/row-rules.js';
import { transact } from '../transaction/transact.js';
import type { Transaction } from '../transaction/transaction.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';
import { removeRows } from './delete.js';

export interface AppendOptions extends WriteOptions {
  /** Adds the columns and nested fields that the table lacks, and widens types where the table allows it. */
  readonly evolveSchema?: boolean | undefined;
}

export interface OverwriteOptions extends AppendOptions {
  /** Replaces only the rows that satisfy it, and every new row must. Default: all. */
  readonly where?: Expression | undefined;
}

type AnyTransaction = Transaction<Snapshot | undefined>;

export function append(table: DeltaTable, rows: AppendInput, options: AppendOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: true }, async (tx) => {
    const rowCount = await writeInput(tx, admit(tx, rows, options));
    const parameters = { mode: 'Append', partitionBy: JSON.stringify(tx.snapshot.partitionColumns) };
    return { operation: 'WRITE', parameters, rowCount, metrics: outputMetrics(tx, rowCount) };
  });
}

export function overwrite(
  table: DeltaTable,
  rows: AppendInput,
  options: OverwriteOptions,
): Promise<WriteResult> {
  const { where } = options;
  return transact(table, { ...options, newRows: true }, async (tx) => {
    const condition = conditionOf(where ?? TRUE, tx.snapshot);
    const input = admit(tx, rows, options);
    const numDeletedRows = await removeRows(tx, condition);
    const limits =
      where === undefined ? [] : [{ title: `condition of the overwrite (${textOf(where)})`, condition }];
    const rowCount = await writeInput(tx, input, limits);
    return {
      operation: 'WRITE',
      parameters: {
        mode: 'Overwrite',
        partitionBy: JSON.stringify(tx.snapshot.partitionColumns),
        ...(where !== undefined && { predicate: predicateParameter(where) }),
      },
      rowCount,
      metrics: { ...outputMetrics(tx, rowCount), numDeletedRows, numRemovedFiles: tx.removes.length },
    };
  });
}

/** Takes the rows in, and evolves the schema for them if that is asked for. */
export function admit(
  tx: AnyTransaction,
  rows: AppendInput,
  { evolveSchema }: AppendOptions = {},
): EngineRows {
  const input = inputOf(tx.table.lakehouse.engine, tx.definition.fields, rows);
  if (evolveSchema) tx.definition = evolved(tx.definition, input.columns);
  return input;
}

export function writeInput(
  tx: AnyTransaction,
  input: EngineRows,
  extraConstraints: readonly Constraint[] = [],
): Promise<number> {
  return tx.withSession(async (session) => {
    let rowCount = 0;
    for await (const { sql } of input.parts(session)) {
      const converted = convertedRowsSql(session, tx.definition.fields, input.columns, sql);
      const checked = await checkedRowsSql(session, tx.definition, converted, { extraConstraints });
      rowCount += await insertRows(session, tx, checked);
    }
    return rowCount;
  }, input.signal);
}

export function outputMetrics({ written }: AnyTransaction, numOutputRows: number): Record<string, number> {
  return { numFiles: written.files, numOutputRows, numOutputBytes: written.bytes };
}
