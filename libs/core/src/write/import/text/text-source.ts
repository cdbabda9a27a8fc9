import fs from 'node:fs/promises';
import { WeirError } from '#lib/errors';
import { type Field, printLiteral } from '#lib/expr';
import { localPathOf } from '#lib/storage';
import { type Column, indexOfColumn } from '../../../engine/layer.js';
import { literalPaths, readParquetSql } from '../../../engine/parquet-paths.js';
import type { Session } from '../../../engine/session.js';
import { columnAt, sqlCast, sqlString } from '../../../engine/sql-text.js';
import { assertNotReplaced, TableFiles } from '../../../read/table-files.js';
import { EngineRows } from '../../../rows/engine-rows.js';
import { generationsOf } from '../../definition/constraints.js';
import { noSuchColumn } from '../../rows/conversion.js';
import type { Transaction } from '../../transaction/transaction.js';
import { looseScan } from '../parquet-source.js';
import { partitionFieldsOf, partitionValuesIn, type SourceFile } from '../source-folder.js';
import { csvRows } from './csv-rows.js';
import type { TextOptions } from './format-options.js';
import { jsonRows } from './json-rows.js';
import type { Expected } from './text-columns.js';
import { TextFile } from './text-file.js';

export interface TextRequest {
  readonly location: string;
  readonly format: 'CSV' | 'JSON';
  readonly options: TextOptions;
  readonly columns: readonly string[] | undefined;
  readonly evolveSchema: boolean;
}

/**
 * The rows of CSV or JSON files, in groups with the same columns. Every file is checked before any row is given,
 * and the rows wait in Parquet files that last as long as the session.
 */
export async function textRows(
  tx: Transaction,
  session: Session,
  files: readonly SourceFile[],
  request: TextRequest,
): Promise<EngineRows[]> {
  const { lakehouse } = tx.table;
  const tableFiles = await TableFiles.open(looseScan(lakehouse, request.location), []);
  const partitions = partitionFieldsOf(files, tx.definition.fields);
  const expected = expectedOf(tx, partitions, request);
  const groups = new Map<string, { columns: Column[]; paths: string[] }>();
  for (const source of files) {
    const found = await tableFiles.find(source.url);
    const local = localPathOf(found.entry.url);
    if (local === undefined) await lakehouse.fileCache.open();
    const pin = local === undefined ? lakehouse.fileCache.pin(found.storage, found.entry) : undefined;
    const file = new TextFile(session, source, request.options);
    const copy = await session.newFilePath();
    try {
      await file.load(local ?? (await pin!.path()), copy);
      await assertNotReplaced(found);
    } finally {
      pin?.release();
    }
    const [path] = await literalPaths(session, [copy]);
    const read = await (request.format === 'CSV' ? csvRows : jsonRows)(file, path!, expected);
    if (read) {
      const given = partitions.filter(({ name }) => indexOfColumn(read.fields, name) < 0);
      const constants = partitionValuesIn(source, given).map((value, index) =>
        value === null ? 'NULL' : printLiteral(given[index]!.type, value, 'duckdb'),
      );
      const columns = [...read.fields, ...given].map(({ name, type }) => ({ name, type }));
      const staged = await session.newFilePath();
      await session.run(
        `COPY (SELECT ${typedList([...read.values, ...constants], columns)} FROM (${read.rows}) ORDER BY n)
         TO ${sqlString(staged)} (FORMAT parquet)`,
      );
      const key = JSON.stringify(columns.map(({ name }) => name));
      if (!groups.has(key)) groups.set(key, { columns, paths: [] });
      groups.get(key)!.paths.push(staged);
    }
    await file.close();
    await fs.rm(copy, { force: true });
  }
  return [...groups.values()].map(
    ({ columns, paths }) =>
      new EngineRows(lakehouse.engine, columns, async function* (reader) {
        const list = typedList(
          columns.map((_, index) => columnAt(index)),
          columns,
        );
        yield {
          sql: `SELECT ${list} FROM ${readParquetSql(await literalPaths(reader, paths))}`,
          isLast: true,
        };
      }),
  );
}

function typedList(values: readonly string[], columns: readonly Column[]): string {
  return values.map((sql, index) => `${sqlCast(sql, columns[index]!.type)} AS ${columnAt(index)}`).join(', ');
}

function expectedOf(
  { definition }: Transaction,
  partitions: readonly Field[],
  request: TextRequest,
): Expected {
  const { fields } = definition;
  const listed = request.columns?.map((name) => {
    const field = fields[indexOfColumn(fields, name)];
    if (!field) throw noSuchColumn(fields, [name]);
    return field;
  });
  if (listed && new Set(listed).size < listed.length)
    throw new WeirError('INVALID_ARGUMENT', 'The list names a column twice');
  const computed = [...generationsOf(definition).map(({ field }) => field), ...partitions];
  return {
    fields: listed ?? fields,
    required: listed ?? fields.filter(({ name }) => indexOfColumn(computed, name) < 0),
    takesOthers: request.evolveSchema && !listed,
    isListed: listed !== undefined,
  };
}
