import { Injectable } from '@nestjs/common';
import { ArrayOverlap } from 'typeorm';
import { expressionOf, pathOf, type Policy, type Securable } from '#lib/policy';
import { andThen, promised, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { IDS_INSIDE } from '../namespace/dependents.js';
import { SECURABLE_RECORDS } from '../namespace/securable-records.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { hashKeyIdOf } from '../policies/hash-keys.js';
import { PolicyStore } from '../policies/policy-store.js';
import type { RegisteredTable } from './registered-table.js';
import { detailsOf, TABLE_RECORDS, type TableDetails } from './table-records.js';
import { DeltaTableEntity } from './table.entities.js';

type RelatedTables = Pick<RegisteredTable, 'mappingFields' | 'mappingLocations' | 'sources'>;

const BATCH_SIZE = 500;
const NONE_RELATED: RelatedTables = { mappingFields: new Map(), mappingLocations: new Map(), sources: [] };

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

  get(securable: StoredSecurable): Promise<RegisteredTable> {
    return promised(() =>
      andThen(this.load([securable], true), ([table]) => {
        if (!table) throw new Error(`${securable.id} is not a table`);
        return table;
      }),
    );
  }

  getEach(securables: readonly StoredSecurable[]): Promise<RegisteredTable[]> {
    return promised(() => this.load(securables, true));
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

  /** It has loops for `flatMap`, which takes several times as long. */
  private load(securables: readonly StoredSecurable[], withSources: boolean): Eventually<RegisteredTable[]> {
    if (securables.length === 0) return [];
    const onPaths: Securable[] = [];
    for (const securable of securables) onPaths.push(...pathOf(securable));
    const ids = securables.map(({ id }) => id);
    return andThen(this.database.lookUp(TABLE_RECORDS, 'id', ids), (records) =>
      andThen(this.policies.attachedTo(onPaths), (policies) => {
        const details = new Map<string, TableDetails>();
        for (const record of records) details.set(record.id, detailsOf(record));
        return andThen(this.relatedTo(details, policies, withSources), (related) =>
          assemble(securables, details, policies, related),
        );
      }),
    );
  }

  private relatedTo(
    details: ReadonlyMap<string, TableDetails>,
    policies: readonly Policy[],
    withSources: boolean,
  ): Eventually<RelatedTables> {
    const sourceIds: string[] = [];
    if (withSources) for (const table of details.values()) sourceIds.push(...table.sourceIds);
    const hasAny = sourceIds.length > 0 || policies.some((policy) => expressionOf(policy)?.names.mapping);
    return hasAny ? this.loadRelated(sourceIds, policies) : NONE_RELATED;
  }

  private async loadRelated(
    sourceIds: readonly string[],
    policies: readonly Policy[],
  ): Promise<RelatedTables> {
    const ids = policies.flatMap((policy) => expressionOf(policy)?.names.mapping?.tableId ?? []);
    const tables = await this.database.lookUp(TABLE_RECORDS, 'id', ids);
    const securables = await this.database.lookUp(
      SECURABLE_RECORDS,
      'id',
      tables.map(({ id }) => id),
    );
    return {
      mappingFields: new Map(tables.map((record) => [record.id, detailsOf(record).shape.fields])),
      mappingLocations: new Map(securables.flatMap(({ id, location }) => (location ? [[id, location]] : []))),
      sources: await this.load(await this.securables.byIds(sourceIds), false),
    };
  }
}

function assemble(
  securables: readonly StoredSecurable[],
  detailsById: ReadonlyMap<string, TableDetails>,
  policies: readonly Policy[],
  { mappingFields, mappingLocations, sources }: RelatedTables,
): RegisteredTable[] {
  const policiesOn = new Map<string, Policy[]>();
  for (const policy of policies)
    if (!policiesOn.get(policy.on.id)?.push(policy)) policiesOn.set(policy.on.id, [policy]);
  const tables: RegisteredTable[] = [];
  for (const securable of securables) {
    const details = detailsById.get(securable.id);
    if (!details || !securable.location) continue;
    const own: Policy[] = [];
    for (const { id } of pathOf(securable)) own.push(...(policiesOn.get(id) ?? []));
    tables.push({
      securable,
      location: securable.location,
      shape: details.shape,
      columns: details.columns,
      partitionColumns: details.partitionColumns,
      properties: details.properties,
      metadataDigest: details.metadataDigest,
      policies: own,
      hashKeyId: hashKeyIdOf(securable),
      mappingFields,
      mappingLocations,
      sources: sources.filter((source) => details.sourceIds.includes(source.securable.id)),
    });
  }
  return tables;
}
