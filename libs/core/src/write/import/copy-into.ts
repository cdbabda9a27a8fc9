import { createHash } from 'node:crypto';
import { WeirError } from '#lib/errors';
import { fieldAt, Types } from '#lib/expr';
import { displayUrl, isWithin, normalizeLocation } from '#lib/storage';
import type { DeltaTable } from '../../delta-table.js';
import { indexOfColumn } from '../../engine/layer.js';
import { columnList } from '../../engine/sql-text.js';
import { EngineRows } from '../../rows/engine-rows.js';
import { withMappedErrors } from '../../rows/mapped-errors.js';
import { admit, type AppendOptions, outputMetrics, writeInput } from '../operations/append.js';
import { transact } from '../transaction/transact.js';
import type { Transaction } from '../transaction/transaction.js';
import type { WriteResult } from '../transaction/write-options.js';
import { listParquetFiles, type ParquetFile, partitionNamesOf, partitionValuesIn } from './parquet-folder.js';
import { type Alike, blamingInput, inputFailure, ParquetSource } from './parquet-source.js';

export interface CopyOptions extends AppendOptions {
  /** Loads files that were loaded before. */
  readonly force?: boolean | undefined;
  /** Sees the URL of every file before any is read. Throwing refuses the copy. */
  readonly admit?: ((fileUrl: string) => void | Promise<void>) | undefined;
}

/** Each loaded file is remembered as an application's transaction, which checkpoints of every engine keep. */
const appIdOf = ({ url }: ParquetFile): string =>
  `weir.copyInto.${createHash('sha256').update(url).digest('hex').slice(0, 32)}`;

/** Appends the rows of a Parquet file, or of a folder's files, each of them once. */
export function copyInto(table: DeltaTable, from: string, options: CopyOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: true }, async (tx) => {
    const location = normalizeLocation(from);
    if (isWithin(location, table.location)) {
      throw new WeirError('INVALID_ARGUMENT', `${displayUrl(location)} lies within the table itself`);
    }
    const all = await blamingInput(
      table.lakehouse.storageFor(location).then((storage) => listParquetFiles(storage, location)),
    );
    for (const { url } of all) await options.admit?.(url);
    const loadedAt = (file: ParquetFile): bigint | undefined =>
      options.force ? undefined : tx.snapshot.transactions.get(appIdOf(file))?.version;
    const files = all.filter((file) => loadedAt(file) === undefined);
    const changed = all.filter(
      (file) => (loadedAt(file) ?? BigInt(file.modifiedAt)) !== BigInt(file.modifiedAt),
    );

    const source = new ParquetSource(table.lakehouse, location);
    const groups = await blamingInput(tx.withSession((session) => source.bySchema(session, files)));
    // The schema is settled before the first file is written.
    const inputs = groups.map((alike) =>
      admit(tx, withMappedErrors(rowsOf(tx, source, alike), inputFailure), options),
    );
    let rowCount = 0;
    for (const input of inputs) rowCount += await writeInput(tx, input);
    for (const file of files)
      tx.applications.push({ appId: appIdOf(file), version: BigInt(file.modifiedAt) });
    return {
      operation: 'COPY INTO',
      parameters: { source: location },
      rowCount,
      metrics: {
        ...outputMetrics(tx, rowCount),
        numLoadedFiles: files.length,
        numSkippedFiles: all.length - files.length,
      },
      warnings: changed
        .slice(0, 1)
        .map(
          ({ url }) =>
            `Files that changed after they were loaded are skipped (${changed.length}, such as ${displayUrl(url)}). Force the copy to load them again.`,
        ),
    };
  });
}

/** A partition folder gives the value of a column that the files lack. */
function rowsOf(
  { table, definition }: Transaction,
  source: ParquetSource,
  { fields: stored, files }: Alike,
): EngineRows {
  const given = partitionNamesOf(files)
    .filter((name) => indexOfColumn(stored, name) < 0)
    .map((name) => ({
      name,
      type: fieldAt(definition.fields, [name])?.type ?? Types.string,
      nullable: true,
    }));
  const columns = [...stored, ...given];
  return new EngineRows(table.lakehouse.engine, columns, async function* (session) {
    const parts = source.parts(session, files, { stored, given }, (file) => partitionValuesIn(file, given));
    for await (const { sql, isLast } of parts) {
      yield { sql: `SELECT ${columnList(columns.length).join(', ')} FROM (${sql})`, isLast };
    }
  });
}
