import { Injectable } from '@nestjs/common';
import { ArrayOverlap } from 'typeorm';
import { expressionOf, pathOf, type Policy, type Securable } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { IDS_INSIDE } from '../namespace/dependents.js';
import { SECURABLE_RECORDS } from '../namespace/securable-records.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { hashKeyIdOf } from '../policies/hash-keys.js';
import { PolicyStore } from '../policies/policy-store.js';
import type { RegisteredTable } from './registered-table.js';
import { detailsOf, TABLE_RECORDS } from './table-records.js';
import { DeltaTableEntity } from './table.entities.js';

type MappingTables = Pick<RegisteredTable, 'mappingFields' | 'mappingLocations'>;

const BATCH_SIZE = 500;
const NO_MAPPING_TABLES: MappingTables = { mappingFields: new Map(), mappingLocations: new Map() };

/** Loads all that a decision about a table needs. It checks no access. */
@Injectable()
export class TableStore {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly policies: PolicyStore,
  ) {
    database.keepInMemory(TABLE_RECORDS);
  }

  async get(securable: StoredSecurable): Promise<RegisteredTable> {
    const [table] = await this.load([securable], true);
    if (!table) throw new Error(`${securable.id} is not a table`);
    return table;
  }

  getEach(securables: readonly StoredSecurable[]): Promise<RegisteredTable[]> {
    return this.load(securables, true);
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

  /** The shallow clones that borrow files from any of these tables. */
  cloneIdsOf(sourceIds: readonly string[]): Promise<string[]> {
    return this.database.distinct(DeltaTableEntity, 'id', { sourceIds: ArrayOverlap(sourceIds) });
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
    const records = await this.database.lookUp(
      TABLE_RECORDS,
      'id',
      securables.map(({ id }) => id),
    );
    const detailsById = new Map(records.map((record) => [record.id, detailsOf(record)]));
    const policies = await this.policies.attachedTo(securables.flatMap(pathOf));
    const policiesOn = new Map<string, Policy[]>();
    for (const policy of policies)
      policiesOn.set(policy.on.id, [...(policiesOn.get(policy.on.id) ?? []), policy]);
    const mappings = await this.mappingTablesOf(policies);
    const sourceIds = withSources ? [...detailsById.values()].flatMap((details) => details.sourceIds) : [];
    const sources =
      sourceIds.length > 0 ? await this.load(await this.securables.byIds(sourceIds), false) : [];

    return securables.flatMap((securable): RegisteredTable[] => {
      const details = detailsById.get(securable.id);
      if (!details || !securable.location) return [];
      return [
        {
          securable,
          location: securable.location,
          shape: details.shape,
          columns: details.columns,
          partitionColumns: details.partitionColumns,
          properties: details.properties,
          metadataDigest: details.metadataDigest,
          policies: pathOf(securable).flatMap(({ id }) => policiesOn.get(id) ?? []),
          hashKeyId: hashKeyIdOf(securable),
          mappingFields: mappings.mappingFields,
          mappingLocations: mappings.mappingLocations,
          sources: sources.filter((source) => details.sourceIds.includes(source.securable.id)),
        },
      ];
    });
  }

  private async mappingTablesOf(policies: readonly Policy[]): Promise<MappingTables> {
    const ids = policies.flatMap((policy) => expressionOf(policy)?.names.mapping?.tableId ?? []);
    if (ids.length === 0) return NO_MAPPING_TABLES;
    const tables = await this.database.lookUp(TABLE_RECORDS, 'id', ids);
    const securables = await this.database.lookUp(
      SECURABLE_RECORDS,
      'id',
      tables.map(({ id }) => id),
    );
    return {
      mappingFields: new Map(tables.map((record) => [record.id, detailsOf(record).shape.fields])),
      mappingLocations: new Map(securables.flatMap(({ id, location }) => (location ? [[id, location]] : []))),
    };
  }
}
