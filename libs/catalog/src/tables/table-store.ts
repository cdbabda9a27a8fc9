import { Injectable } from '@nestjs/common';
import type { Field } from '#lib/expr';
import { expressionOf, pathOf, type Policy, type Securable } from '#lib/policy';
import { Database } from '#lib/store';
import { IDS_INSIDE } from '../namespace/dependents.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { hashKeyIdOf } from '../policies/hash-keys.js';
import { PolicyStore } from '../policies/policy-store.js';
import type { RegisteredTable } from './registered-table.js';
import type { DeltaTableEntity } from './table.entities.js';

type ColumnRow = Omit<RegisteredTable['columns'][number], 'tags'> & {
  tags: [string, string | null][] | null;
};
type TableRow = DeltaTableEntity & { columns: ColumnRow[] | null };

const BATCH_SIZE = 500;

const TABLES = `
  SELECT t.id, t.delta_id AS "deltaId", t.version, t.column_mapping AS "columnMapping", t.fields, t.properties,
    t.partition_columns AS "partitionColumns", t.metadata_digest AS "metadataDigest", t.source_ids::text[] AS "sourceIds",
    (SELECT json_agg(json_build_object(
        'id', c.column_id, 'path', c.path, 'dropped', c.dropped, 'comment', coalesce(c.comment, c.log_comment),
        'firstSeen', json_build_object('deltaId', c.first_delta_id, 'version', c.first_version),
        'tags', (SELECT json_agg(json_build_array(key, value) ORDER BY key) FROM tag_assignments a
                 WHERE a.securable_id = t.id AND a.column_id = c.column_id)) ORDER BY c.column_id)
     FROM table_columns c WHERE c.table_id = t.id) AS columns
  FROM delta_tables t WHERE t.id = ANY($1::uuid[])`;

/** Loads all that a decision about a table needs, in a fixed number of queries. It checks no access. */
@Injectable()
export class TableStore {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly policies: PolicyStore,
  ) {}

  get(securable: StoredSecurable): Promise<RegisteredTable> {
    return this.database.cached(`table:${securable.id}`, async () => {
      const [table] = await this.load([securable], true);
      if (!table) throw new Error(`${securable.id} is not a table`);
      return table;
    });
  }

  async getEach(securables: readonly StoredSecurable[]): Promise<RegisteredTable[]> {
    const [only, second] = securables;
    return only && !second ? [await this.get(only)] : this.load(securables, true);
  }

  /** Ids of anything but tables are left out. */
  async byIds(ids: readonly string[]): Promise<RegisteredTable[]> {
    return this.getEach((await this.securables.byIds(ids)).filter(({ kind }) => kind === 'TABLE'));
  }

  /** The tables in a catalog or schema, or the table itself. With `tagKey`, at least those that the tag touches. */
  async idsUnder(scope: Securable, tagKey?: string): Promise<string[]> {
    if (scope.kind === 'TABLE') return [scope.id];
    const rows = await this.database.query<{ id: string }>(
      `SELECT o.id FROM (${IDS_INSIDE}) inside JOIN securables o USING (id) JOIN securables s ON s.id = o.parent_id
       WHERE o.kind = 'TABLE' AND ($2::text IS NULL OR EXISTS (
         SELECT FROM tag_assignments WHERE key = $2 AND securable_id IN (o.id, s.id, s.parent_id)))
       ORDER BY s.name, o.name`,
      [scope.id, tagKey ?? null],
    );
    return rows.map(({ id }) => id);
  }

  /** Keeps memory flat however many tables there are. */
  async *inBatches(ids: readonly string[]): AsyncIterable<RegisteredTable> {
    for (let start = 0; start < ids.length; start += BATCH_SIZE)
      yield* await this.byIds(ids.slice(start, start + BATCH_SIZE));
  }

  private async load(
    securables: readonly StoredSecurable[],
    withSources: boolean,
  ): Promise<RegisteredTable[]> {
    if (securables.length === 0) return [];
    const rows = await this.database.query<TableRow>(TABLES, [securables.map(({ id }) => id)]);
    const rowsById = new Map(rows.map((row) => [row.id, row]));
    const policies = await this.policies.attachedTo(securables.flatMap(pathOf));
    const policiesOn = new Map<string, Policy[]>();
    for (const policy of policies)
      policiesOn.set(policy.on.id, [...(policiesOn.get(policy.on.id) ?? []), policy]);
    const mappings = await this.mappingTablesOf(policies);
    const sourceIds = withSources ? rows.flatMap((row) => row.sourceIds) : [];
    const sources = await this.load(await this.securables.byIds(sourceIds), false);

    return securables.flatMap((securable): RegisteredTable[] => {
      const row = rowsById.get(securable.id);
      if (!row || !securable.location) return [];
      const { deltaId, version, columnMapping, fields, partitionColumns, metadataDigest } = row;
      return [
        {
          ...mappings,
          securable,
          location: securable.location,
          shape: { deltaId, version: Number(version), columnMapping, fields },
          columns: (row.columns ?? []).map((column) => ({ ...column, tags: new Map(column.tags) })),
          policies: pathOf(securable).flatMap(({ id }) => policiesOn.get(id) ?? []),
          hashKeyId: hashKeyIdOf(securable),
          partitionColumns,
          properties: new Map(row.properties),
          metadataDigest,
          sources: sources.filter((source) => row.sourceIds.includes(source.securable.id)),
        },
      ];
    });
  }

  private async mappingTablesOf(
    policies: readonly Policy[],
  ): Promise<Pick<RegisteredTable, 'mappingFields' | 'mappingLocations'>> {
    const ids = policies.flatMap((policy) => expressionOf(policy)?.names.mapping?.tableId ?? []);
    const mappings =
      ids.length === 0
        ? []
        : await this.database.query<{ id: string; fields: Field[]; location: string }>(
            'SELECT id, fields, location FROM delta_tables JOIN securables USING (id) WHERE id = ANY($1::uuid[])',
            [ids],
          );
    return {
      mappingFields: new Map(mappings.map(({ id, fields }) => [id, fields])),
      mappingLocations: new Map(mappings.map(({ id, location }) => [id, location])),
    };
  }
}
