import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import type { Session } from '../engine/session.js';
import { columnAt, sqlName, sqlString } from '../engine/sql-text.js';
import type { StringMap } from '../log/actions.js';
import { allTypes } from '../schema/nesting.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { NO_PARTITION, type Partition, partitionOf } from './partition.js';
import { statisticsOf } from './statistics.js';

const FILE_BYTES = 256 * 2 ** 20;
/** DuckDB keeps so many files open, and would go on in a second one for a partition that it has closed. */
const OPEN_PARTITIONS = 100;

/** A finished data file that is not in the table yet. */
export interface NewFile {
  readonly localPath: string;
  /** Relative to the table, and not encoded. */
  readonly name: string;
  readonly partitionValues: StringMap;
  readonly size: number;
  readonly rowCount: number;
  readonly stats: string;
}

/** Writes rows, which have the table's columns, into files that last as long as the session. */
export async function writeDataFiles(session: Session, table: Snapshot, rows: string): Promise<NewFile[]> {
  const stored = storedFields(table);
  const columnOf = (field: Field): string => columnAt(table.fields.indexOf(field));
  const columns = stored.map((field) => `source.${columnOf(field)} AS ${sqlName(field.name)}`).join(', ');
  const folder = await session.newFolder();
  const copy = (select: string, option: string): Promise<unknown> =>
    session.run(`COPY (${select}) TO ${sqlString(folder)} (FORMAT parquet, COMPRESSION snappy, ${option})`);

  let partitions: Partition[] = [NO_PARTITION];
  if (table.partitionFields.length === 0) {
    await copy(`SELECT ${columns} FROM (${rows}) source`, `FILE_SIZE_BYTES ${FILE_BYTES}`);
  } else {
    // DuckDB partitions by a number, so that the spelling of values and folders stays Delta's.
    const [source, numbered] = [session.newTableName(), session.newTableName()];
    const keys = table.partitionFields.map(columnOf);
    const distinct = `SELECT DISTINCT ${keys.map((key, i) => `${key} AS ${columnAt(i)}`).join(', ')} FROM ${source}`;
    await session.run(`CREATE TEMP TABLE ${source} AS ${rows}`);
    await session.run(
      `CREATE TEMP TABLE ${numbered} AS SELECT *, row_number() OVER () - 1 AS number FROM (${distinct})`,
    );
    const types = table.partitionFields.map((field) => field.type);
    const values = await session.allRows(`SELECT * FROM ${numbered} ORDER BY number`, types);
    partitions = values.map((row) => partitionOf(table.partitionFields, row));

    const number = sqlName(randomUUID());
    const matches = keys.map((key, i) => `source.${key} IS NOT DISTINCT FROM numbered.${columnAt(i)}`);
    const joined = `${source} source JOIN ${numbered} numbered ON ${matches.join(' AND ')}`;
    const order = partitions.length > OPEN_PARTITIONS ? 'ORDER BY numbered.number' : '';
    await copy(
      `SELECT ${columns}, numbered.number AS ${number} FROM ${joined} ${order}`,
      `PARTITION_BY (${number})`,
    );
  }

  const written = (await fs.readdir(folder, { recursive: true }))
    .filter((name) => name.endsWith('.parquet'))
    .sort();
  const statistics = await statisticsOf(
    session,
    stored,
    table.properties,
    written.map((name) => path.join(folder, name)),
  );
  const files: NewFile[] = [];
  for (const [index, { rowCount, stats }] of statistics) {
    const localPath = path.join(folder, written[index]!);
    const partition = partitions[Number(/=(\d+)/.exec(written[index]!)?.[1] ?? 0)]!;
    const name = `${partition.folder}part-${String(index).padStart(5, '0')}-${randomUUID()}.snappy.parquet`;
    const { size } = await fs.stat(localPath);
    files.push({ localPath, name, partitionValues: partition.values, size, rowCount, stats });
  }
  return files;
}

/** Data files hold neither partition columns nor VOID ones. */
function storedFields({ fields, partitionColumns }: Snapshot): Field[] {
  const stored = fields.filter(({ name, type }) => type.kind !== 'void' && !partitionColumns.includes(name));
  if (stored.length > 0 && allTypes(stored).every(({ kind }) => kind !== 'void')) return stored;
  throw new WeirError(
    'NOT_SUPPORTED',
    'Weir cannot write a table with a nested VOID, or with no column to store',
  );
}
