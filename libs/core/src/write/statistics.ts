import { type DataType, type Field, type Scalar, Types } from '#lib/expr';
import { literalPaths, readParquetSql } from '../engine/parquet-paths.js';
import type { Session } from '../engine/session.js';
import { columnAt, sqlField } from '../engine/sql-text.js';
import { deltaProperty } from '../schema/table-schema.js';
import { boundJson, hasBounds } from './bounds.js';

const DEFAULT_INDEXED_COLUMNS = 32;

interface Leaf {
  readonly path: readonly string[];
  readonly type: DataType;
  readonly sql: string;
}

export interface FileStatistics {
  readonly rowCount: number;
  /** The JSON text for the log. */
  readonly stats: string;
}

/** Measures the files as they were written. The result is by position, and leaves out files without rows. */
export async function statisticsOf(
  session: Session,
  fields: readonly Field[],
  properties: ReadonlyMap<string, string>,
  files: readonly string[],
): Promise<Map<number, FileStatistics>> {
  if (files.length === 0) return new Map();
  const leaves = indexed(
    fields.flatMap((field, i) => leavesOf([field.name], field.type, `s${i}`)),
    properties,
  );
  const measures: (readonly [string, DataType])[] = [
    ['file_index', Types.long],
    ['count(*)', Types.long],
    ...leaves.flatMap(({ sql, type }) => [
      [`count(*) - count(${sql})`, Types.long] as const,
      ...['min', 'max'].map((bound) =>
        hasBounds(type) ? ([`${bound}(${sql})`, type] as const) : (['NULL', Types.void] as const),
      ),
    ]),
  ];
  const source = `${readParquetSql(await literalPaths(session, files))} parquet(${fields.map((_, i) => `s${i}`).join(', ')})`;
  const list = measures.map(([sql], i) => `${sql} AS ${columnAt(i)}`).join(', ');
  const rows = await session.allRows(
    `SELECT ${list} FROM ${source} GROUP BY file_index ORDER BY file_index`,
    measures.map(([, type]) => type),
  );
  return new Map(
    (rows as Scalar[][]).map(([index, count, ...values]) => [
      Number(index),
      { rowCount: Number(count), stats: statsJson(leaves, Number(count), values) },
    ]),
  );
}

function leavesOf(path: readonly string[], type: DataType, sql: string): Leaf[] {
  if (type.kind !== 'struct') return [{ path, type, sql }];
  return type.fields.flatMap((field) =>
    leavesOf([...path, field.name], field.type, sqlField(sql, field.name)),
  );
}

/** Users also narrow these properties to keep sensitive values out of the log. */
function indexed(leaves: readonly Leaf[], properties: ReadonlyMap<string, string>): readonly Leaf[] {
  const listed = deltaProperty(properties, 'delta.dataSkippingStatsColumns');
  if (listed === undefined) {
    const count = Number(
      deltaProperty(properties, 'delta.dataSkippingNumIndexedCols') ?? DEFAULT_INDEXED_COLUMNS,
    );
    return count < 0 ? leaves : leaves.slice(0, count);
  }
  const names = (listed.match(/(`[^`]*`|[^,`])+/g) ?? []).map((name) =>
    (name.match(/(`[^`]*`)+|[^.`\s]+/g) ?? []).map((part) =>
      part.replace(/^`|`$/g, '').replaceAll('``', '`'),
    ),
  );
  return leaves.filter(({ path }) =>
    names.some(
      (name) => name.length > 0 && name.every((part, i) => part.toLowerCase() === path[i]?.toLowerCase()),
    ),
  );
}

type Entry = readonly [path: readonly string[], json: string | undefined];

/** `values` holds the null count, the minimum and the maximum of each leaf. */
function statsJson(leaves: readonly Leaf[], rowCount: number, values: readonly Scalar[]): string {
  const entries = leaves.flatMap(({ path, type }, i): Entry[] => {
    const [nullCount, min = null, max = null] = values.slice(i * 3, i * 3 + 3);
    // Engines disagree on where NaN sorts, so a column that has one gets no bounds at all.
    const hasNaN = Number.isNaN(max);
    return [
      [['minValues', ...path], hasNaN ? undefined : boundJson(type, min, 'min')],
      [['maxValues', ...path], hasNaN ? undefined : boundJson(type, max, 'max')],
      [['nullCount', ...path], String(nullCount)],
    ];
  });
  return objectJson([[['numRecords'], String(rowCount)], ...entries]);
}

/** Built as text, because JSON.stringify cannot write a number with all the digits of a bigint. */
function objectJson(entries: readonly Entry[]): string {
  const groups = new Map<string, Entry[]>();
  for (const [[key = '', ...rest], json] of entries) {
    if (json !== undefined && !groups.get(key)?.push([rest, json])) groups.set(key, [[rest, json]]);
  }
  const members = [...groups].map(([key, inner]) => {
    const [path, json] = inner[0]!;
    return `${JSON.stringify(key)}:${path.length === 0 ? json : objectJson(inner)}`;
  });
  return `{${members.join(',')}}`;
}
