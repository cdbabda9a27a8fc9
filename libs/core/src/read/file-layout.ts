import { LRUCache } from 'lru-cache';
import { Types } from '#lib/expr';
import { readParquetSql } from '../engine/parquet-paths.js';
import type { Session } from '../engine/session.js';
import { sqlList } from '../engine/sql-text.js';
import { blameFooter } from './blame.js';
import { storedAt } from './conform.js';
import type { LocalFile } from './local-file.js';
import { type StoredField, storedFieldsOf } from './stored-type.js';
import type { TableFiles } from './table-files.js';

const FOOTERS_AT_ONCE = 1000;

/** The columns of a Parquet file. Files with the same schema usually share one object. */
export type Layout = readonly StoredField[];

export interface LaidOutFile extends LocalFile {
  readonly layout: Layout;
  /** Of a sparse copy, the positions in the layout of the columns that it is sure to hold. */
  readonly fetched?: ReadonlySet<number>;
}

export function byLayout(files: readonly LaidOutFile[]): LaidOutFile[][] {
  const groups = new Map<Layout, LaidOutFile[]>();
  for (const file of files) {
    if (!groups.get(file.layout)?.push(file)) groups.set(file.layout, [file]);
  }
  return [...groups.values()];
}

/** The rows of files of one layout. The alias also keeps a column named file_index from standing in for DuckDB's own. */
export function storedRowsSql(alike: readonly LaidOutFile[]): string {
  // A hole could read as zeros, so a statement that names a column which was not fetched must not bind.
  const names = alike[0]!.layout.map((_, index) =>
    alike.every(({ fetched }) => fetched?.has(index) ?? true) ? storedAt(index) : `not_fetched${index}`,
  );
  return `${readParquetSql(alike.map(({ path }) => path))} AS parquet(${names.join(', ')})`;
}

const bySchema = new LRUCache<string, Layout>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (_, key) => key.length,
});
const byFile = new LRUCache<string, Layout>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (_, key) => key.length,
});

function identityOf({ data: { entry } }: LocalFile): string {
  return `${entry.url} ${entry.etag} ${entry.size} ${entry.modifiedAt}`;
}

/** Reads the footers that have not been seen before, which also proves that they are whole. */
export async function withLayouts(
  session: Session,
  tableFiles: TableFiles,
  files: readonly LocalFile[],
): Promise<LaidOutFile[]> {
  const layouts = new Map(files.map((file) => [file.path, byFile.get(identityOf(file))]));
  const unknown = new Map(files.filter(({ path }) => !layouts.get(path)).map((file) => [file.path, file]));
  for (const waiting = [...unknown.values()]; waiting.length > 0;) {
    const batch = waiting.splice(0, FOOTERS_AT_ONCE);
    session.diagnose = () => blameFooter(session, tableFiles, batch, schemasSql);
    for (const [schema, paths] of await session.allRows(schemasSql(batch), RESULT_TYPES)) {
      const alike = (paths as string[]).map((path) => unknown.get(path)!);
      session.diagnose = () => blameFooter(session, tableFiles, alike.slice(0, 1), emptySql);
      const layout = await layoutOf(session, schema as string, alike[0]!);
      for (const file of alike) {
        layouts.set(file.path, layout);
        byFile.set(identityOf(file), layout);
      }
    }
  }
  session.diagnose = undefined;
  return files.map((file) => ({ ...file, layout: layouts.get(file.path)! }));
}

const RESULT_TYPES = [Types.string, { kind: 'array', element: Types.string, containsNull: false } as const];

/** Each distinct schema, as JSON, with the files that have it. */
function schemasSql(files: readonly LocalFile[]): string {
  const node = `struct_pack(column_id, name, num_children, field_id, repetition_type,
    form := concat_ws(' ', type, type_length, converted_type, precision, scale, logical_type))`;
  return `SELECT CAST(to_json(nodes) AS VARCHAR) AS c0, list(file_name) AS c1 FROM (
    SELECT file_name, list_sort(list(${node})) AS nodes
    FROM parquet_schema(${sqlList(files.map(({ path }) => path))}) GROUP BY file_name) GROUP BY c0`;
}

function emptySql(files: readonly LocalFile[]): string {
  return `SELECT * FROM ${readParquetSql(files.map(({ path }) => path))} LIMIT 0`;
}

async function layoutOf(session: Session, schema: string, example: LocalFile): Promise<Layout> {
  const known = bySchema.get(schema);
  if (known) return known;
  const layout = storedFieldsOf(JSON.parse(schema), (await session.run(emptySql([example]))).columnTypes());
  bySchema.set(schema, layout);
  return layout;
}
