import { Injectable } from '@nestjs/common';
import { Any, IsNull, LessThanOrEqual, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { PrincipalEntity } from '#lib/identity/internal';
import type { KnownColumn } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { folderOf, IS_BELOW } from '../locations/survey.js';
import type { StoredSecurable } from '../namespace/securable-store.js';
import { targetOf } from '../namespace/target.js';
import { DroppedProtectionEntity } from '../returning/dropped-protection.entity.js';
import { DropGuards } from './drop-guards.js';
import { DroppedTableEntity } from './dropped-table.entity.js';

export const UNDROP_DAYS = 7;

/** A managed table whose files await their purge. */
export type DroppedTable = Readonly<Omit<DroppedTableEntity, 'kept' | 'purging'>>;

/** What a dropped table's files hold. */
export interface DroppedContents extends Pick<DroppedTable, 'id' | 'name' | 'location'> {
  readonly isRestorable: boolean;
  readonly columns: readonly KnownColumn[];
  /** For a shallow clone, the folders from which it borrows files. */
  readonly sourceLocations: readonly string[];
}

type Row = Record<string, unknown>;

/** In an order that satisfies their foreign keys. */
const GOVERNANCE: [table: string, idColumn: string][] = [
  ['securables', 'id'],
  ['delta_tables', 'id'],
  ['table_columns', 'table_id'],
  ['table_keys', 'table_id'],
  ['grants', 'securable_id'],
  ['tag_assignments', 'securable_id'],
  ['policies', 'securable_id'],
];

const COLUMNS = `id, name, catalog_id AS "catalogId", schema_id AS "schemaId", owner_id AS "ownerId", location,
  dropped_by AS "droppedBy", dropped_at AS "droppedAt", purge_after AS "purgeAfter", kept_because AS "keptBecause",
  source_ids::text[] AS "sourceIds"`;

/**
 * A dropped table leaves the catalog altogether, so that nothing can find it by mistake. Its rows are set
 * aside here. It checks no access.
 */
@Injectable()
export class DroppedStore {
  constructor(
    private readonly database: Database,
    private readonly guards: DropGuards,
  ) {}

  /** Notes a folder that is about to be written, so that it is purged if its table never gets a name. */
  async reserve(
    caller: Caller,
    table: Pick<DroppedTable, 'id' | 'name' | 'location' | 'ownerId'>,
    schema: StoredSecurable,
  ): Promise<void> {
    if (!schema.parent) throw new Error(`${schema.id} is not a schema`);
    const droppedAt = new Date();
    const purgeAfter = new Date(droppedAt.getTime() + UNDROP_DAYS * 86_400_000);
    const { id, name, location, ownerId } = table;
    const place = { catalogId: schema.parent.id, schemaId: schema.id, location };
    const dropping = { droppedBy: caller.principalName, droppedAt, purgeAfter };
    await this.dropped.insert({ id, name, ownerId, ...place, ...dropping });
  }

  /** To be called inside the change that drops the table, before its rows go. */
  async setAside(caller: Caller, table: StoredSecurable): Promise<void> {
    const { id, ownerId, location, parent } = table;
    if (!location || !parent) throw new Error(`${id} is not a table`);
    await this.reserve(caller, { id, ownerId, location, name: targetOf(table).name }, parent);
    const kept = [...GOVERNANCE, ...this.guards.keeps].map(
      ([name, idColumn]) => `'${name}', (SELECT json_agg(r) FROM ${name} r WHERE ${idColumn} = $1)`,
    );
    await this.database.query(
      `UPDATE dropped_tables SET kept = json_build_object(${kept.join(', ')}),
         source_ids = (SELECT source_ids FROM delta_tables WHERE id = $1) WHERE id = $1`,
      [id],
    );
  }

  /** Resolves to the keys of the tags that came back. `heirId` owns the table if its owner is gone. */
  async bringBack({ id, ownerId }: DroppedTable, schemaId: string, heirId: string): Promise<string[]> {
    const [{ kept = {} } = {}] = await this.database.query<{ kept: Record<string, Row[] | null> }>(
      'DELETE FROM dropped_tables WHERE id = $1 RETURNING kept',
      [id],
    );
    const grants = kept['grants'] ?? [];
    const named = [ownerId, ...grants.map((grant) => String(grant['principal_id']))];
    const living = new Set<unknown>(await this.database.distinct(PrincipalEntity, 'id', { id: Any(named) }));
    const place = { parent_id: schemaId, owner_id: living.has(ownerId) ? ownerId : heirId };
    const rows: typeof kept = {
      ...kept,
      securables: (kept['securables'] ?? []).map((row) => ({ ...row, ...place })),
      grants: grants.filter(
        (grant) =>
          living.has(grant['principal_id']) && !(Date.parse(String(grant['expires_at'])) <= Date.now()),
      ),
    };
    for (const [name] of [...GOVERNANCE, ...this.guards.keeps]) {
      await this.database.query(
        `INSERT INTO ${name} SELECT * FROM json_populate_recordset(NULL::${name}, $1)`,
        [JSON.stringify(rows[name] ?? [])],
      );
    }
    return [...new Set((kept['tag_assignments'] ?? []).map((tag) => String(tag['key'])))];
  }

  async setOwner(ids: readonly string[], ownerId: string): Promise<void> {
    await this.dropped.update({ id: Any(ids) }, { ownerId });
  }

  /** Newest first. With a schema, those dropped from it, or from an earlier schema of its name. */
  restorable({ id, schema }: { id?: string; schema?: StoredSecurable }): Promise<DroppedTable[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM dropped_tables d
       WHERE kept IS NOT NULL AND NOT purging AND ($1::text IS NULL OR id::text = $1)
         AND ($2::uuid IS NULL OR schema_id = $2
           OR (name[1:2] = $3::text[] AND NOT EXISTS (SELECT FROM securables WHERE id = d.schema_id)))
       ORDER BY dropped_at DESC`,
      [id?.toLowerCase() ?? null, schema?.id ?? null, schema ? targetOf(schema).name : null],
    );
  }

  /** Ids of anything but dropped tables are left out. The columns come without their tags. */
  async contentsOf(ids: readonly string[]): Promise<DroppedContents[]> {
    const rows = await this.database.query<DroppedContents>(
      `SELECT id, name, location, kept IS NOT NULL AND NOT purging AS "isRestorable",
         (SELECT coalesce(json_agg(json_build_object('id', column_id, 'path', path, 'dropped', dropped, 'successorId', successor_id,
            'firstSeen', json_build_object('deltaId', first_delta_id, 'version', first_version))), '[]')
          FROM json_populate_recordset(NULL::table_columns, nullif(kept->>'table_columns', 'null')::json)) AS columns,
         ARRAY(SELECT location FROM securables WHERE id = ANY(d.source_ids)
           UNION SELECT location FROM dropped_tables WHERE id = ANY(d.source_ids)) AS "sourceLocations"
       FROM dropped_tables d WHERE id = ANY($1::uuid[])`,
      [ids],
    );
    return rows.map((row) => ({
      ...row,
      columns: row.columns.map((column) => ({ ...column, tags: new Map() })),
    }));
  }

  /** Newest first, since a clone must go before its source can. */
  due(now: Date): Promise<DroppedTable[]> {
    return this.dropped.find({ where: { purgeAfter: LessThanOrEqual(now) }, order: { droppedAt: 'DESC' } });
  }

  /** With no reason to keep it, UNDROP no longer finds it. False where it was undropped meanwhile. */
  async settle({ id, droppedAt }: DroppedTable, keptBecause: string | undefined): Promise<boolean> {
    const verdict = keptBecause === undefined ? { keptBecause: null, purging: true } : { keptBecause };
    return (await this.dropped.update({ id, droppedAt }, verdict)).affected === 1;
  }

  /** False where its purge has begun. */
  async release(id: string): Promise<boolean> {
    return (await this.dropped.delete({ id, purging: false })).affected === 1;
  }

  /** Whether the folder was still only reserved. It can then no longer be released. */
  async abandon(id: string): Promise<boolean> {
    return (await this.dropped.update({ id, kept: IsNull() }, { purging: true })).affected === 1;
  }

  /** Its files are gone. */
  async forget(id: string): Promise<void> {
    await this.database.repository(DroppedProtectionEntity).delete({ tableId: id });
    await this.dropped.delete({ id });
  }

  async hasClones(id: string): Promise<boolean> {
    const rows = await this.database.query(
      `SELECT FROM delta_tables WHERE $1 = ANY(source_ids)
       UNION ALL SELECT FROM dropped_tables WHERE $1 = ANY(source_ids) LIMIT 1`,
      [id],
    );
    return rows.length > 0;
  }

  async anyBelow(url: string): Promise<boolean> {
    return (await this.withAnyBelow([url])).length > 0;
  }

  /** Those of the URLs that have a dropped table below them. */
  async withAnyBelow(urls: readonly string[]): Promise<string[]> {
    const rows = await this.database.query<{ url: string }>(
      `SELECT url FROM unnest($1::text[], $2::text[]) AS given (url, folder)
       WHERE EXISTS (SELECT FROM dropped_tables WHERE ${IS_BELOW} OFFSET 0)`,
      [urls, urls.map(folderOf)],
    );
    return rows.map(({ url }) => url);
  }

  private get dropped(): Repository<DroppedTableEntity> {
    return this.database.repository(DroppedTableEntity);
  }
}
