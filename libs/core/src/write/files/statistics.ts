import { type DataType, type Field, parseScalar, type Scalar, Types } from '#lib/expr';
import { literalPaths, readParquetSql } from '../../engine/parquet-paths.js';
import type { Session } from '../../engine/session.js';
import { columnAt, sqlField } from '../../engine/sql-text.js';
import { physicalNameOf } from '../../schema/schema-json.js';
import { deltaProperty } from '../../schema/table-schema.js';
import { clusteringLeavesOf } from '../definition/clustering.js';
import type { Definition } from '../definition/definition.js';
import { type Leaf, leavesOf, parseColumnList, startsWith } from '../definition/leaves.js';
import { boundJson, hasBounds } from './bounds.js';
import { storedFieldsOf } from './stored-columns.js';

const DEFAULT_INDEXED_COLUMNS = 32;

export interface Measures {
  readonly rowCount: number;
  /** The null count, the minimum and the maximum of each leaf. */
  readonly values: readonly Scalar[];
}

/** What DuckDB says of the columns of a file that it has written, by their quoted paths. */
export type Reported = ReadonlyMap<string, ReadonlyMap<string, string>>;

/** The columns that get statistics. Users also narrow them to keep sensitive values out of the log. */
export function indexedLeavesOf(table: Definition): Leaf[] {
  const listed = deltaProperty(table.properties, 'delta.dataSkippingStatsColumns');
  const count = Number(
    deltaProperty(table.properties, 'delta.dataSkippingNumIndexedCols') ?? DEFAULT_INDEXED_COLUMNS,
  );
  const named = [...parseColumnList(listed ?? ''), ...clusteringLeavesOf(table).map(({ path }) => path)];
  return leavesOf(storedFieldsOf(table)).filter(
    ({ path }, index) =>
      (listed === undefined && (count < 0 || index < count)) || named.some((name) => startsWith(path, name)),
  );
}

/** Undefined where the writer's report leaves anything open, as it does for very long texts. */
export function reportedMeasures(
  leaves: readonly Leaf[],
  rowCount: number,
  reported: Reported,
): Measures | undefined {
  const values = leaves.flatMap(({ physicalPath, type }): (Scalar | undefined)[] => {
    const facts = reported.get(physicalPath.map((name) => `"${name.replaceAll('"', '""')}"`).join('.'));
    const read = (key: string, as: DataType): Scalar | undefined =>
      facts?.has(key) ? parseScalar(as, facts.get(key)!) : undefined;
    const nullCount = read('null_count', Types.long);
    if (!hasBounds(type) || nullCount === BigInt(rowCount)) return [nullCount, null, null];
    if (facts?.get('has_nan') === 'true') return [nullCount, null, NaN];
    return [nullCount, read('min', type), read('max', type)];
  });
  return values.every((value) => value !== undefined) ? { rowCount, values } : undefined;
}

/** Measures the rows of `source`, grouped by the number that `fileSql` gives. */
export async function measure(
  session: Session,
  leaves: readonly Leaf[],
  source: string,
  fileSql: string,
  sqlOf: (leaf: Leaf) => string,
): Promise<Map<number, Measures>> {
  const measures: (readonly [string, DataType])[] = [
    [fileSql, Types.long],
    ['count(*)', Types.long],
    ...leaves.flatMap((leaf) => [
      [`count(*) - count(${sqlOf(leaf)})`, Types.long] as const,
      ...['min', 'max'].map((bound) =>
        hasBounds(leaf.type)
          ? ([`${bound}(${sqlOf(leaf)})`, leaf.type] as const)
          : (['NULL', Types.void] as const),
      ),
    ]),
  ];
  const list = measures.map(([sql], i) => `${sql} AS ${columnAt(i)}`).join(', ');
  const rows = await session.allRows(
    `SELECT ${list} FROM ${source} GROUP BY ${fileSql}`,
    measures.map(([, type]) => type),
  );
  return new Map(
    (rows as Scalar[][]).map(([file, count, ...values]) => [
      Number(file),
      { rowCount: Number(count), values },
    ]),
  );
}

/** By position, and without the files that have no rows. Their first columns are the `stored` ones. */
export async function measureFiles(
  session: Session,
  stored: readonly Field[],
  leaves: readonly Leaf[],
  files: readonly string[],
): Promise<Map<number, Measures>> {
  if (files.length === 0) return new Map();
  const names = stored.map(physicalNameOf);
  const source = `${readParquetSql(await literalPaths(session, files))} parquet(${names.map((_, i) => `s${i}`).join(', ')})`;
  return measure(session, leaves, source, 'file_index', ({ physicalPath: [name, ...nested] }) =>
    nested.reduce(sqlField, `s${names.indexOf(name!)}`),
  );
}

type Entry = readonly [path: readonly string[], json: string | undefined];

export function statsJson(leaves: readonly Leaf[], { rowCount, values }: Measures): string {
  const entries = leaves.flatMap(({ physicalPath: path, type }, i): Entry[] => {
    const [nullCount = 0, min = null, max = null] = values.slice(i * 3, i * 3 + 3);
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
