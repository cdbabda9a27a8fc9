import { epochMs, type SnapshotPart } from '#lib/store';
import type { SharedTableEntity } from './shared-table.entity.js';

/** A table in a share, under the name by which recipients know it. */
export interface ShareEntry extends Readonly<Omit<SharedTableEntity, 'schemaName' | 'tableName'>> {
  readonly schema: string;
  readonly name: string;
}

type EntryJson = [
  schema: string,
  name: string,
  tableId: string,
  history: boolean,
  addedBy: string,
  addedAt: number,
];

interface ShareRecord {
  readonly id: string;
  readonly tables: readonly EntryJson[];
}

export const SHARE_RECORDS: SnapshotPart<ShareRecord> = {
  name: 'shares',
  query: `
    SELECT share_id AS id,
      json_agg(json_build_array(schema_name, table_name, table_id, history, added_by, ${epochMs('added_at')})
        ORDER BY schema_name, table_name) AS tables
    FROM shared_tables GROUP BY share_id`,
};

export interface ShareContents {
  /** In order of schema and name. */
  readonly entries: readonly ShareEntry[];
  /** By `schema.name`. Neither part can hold a period. */
  readonly byName: ReadonlyMap<string, ShareEntry>;
  readonly byTable: ReadonlyMap<string, ShareEntry>;
}

export const sharedAs = ({ schema, name }: Pick<ShareEntry, 'schema' | 'name'>): string =>
  `${schema}.${name}`;

const built = new WeakMap<ShareRecord, ShareContents>();

/** An empty share has no record. */
export function contentsOf(record: ShareRecord = { id: '', tables: [] }): ShareContents {
  const known = built.get(record);
  if (known) return known;
  const entries = record.tables.map(([schema, name, tableId, history, addedBy, addedAt]) => ({
    shareId: record.id,
    tableId,
    schema,
    name,
    history,
    addedBy,
    addedAt: new Date(addedAt),
  }));
  const contents = {
    entries,
    byName: new Map(entries.map((entry) => [sharedAs(entry), entry])),
    byTable: new Map(entries.map((entry) => [entry.tableId, entry])),
  };
  built.set(record, contents);
  return contents;
}
