import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import { Volumes } from '#lib/catalog';
import { Types } from '#lib/expr';
import { Views } from '#lib/lineage';
import { text, time } from '#lib/query';
import { type Columns, defineTable, nulls, yesOrNo } from '../definition.js';
import { CatalogWalk, type Found, nameColumns, TABLE_LEVELS, TABLES } from './catalog-walk.js';

export const SCHEMA_LEVELS = ['catalog_name', 'schema_name'];
export const VOLUME_LEVELS = ['volume_catalog', 'volume_schema', 'volume_name'];

export const COMMENT_AND_HISTORY: Columns<Found> = {
  comment: text(({ info }) => info.comment),
  created: time(({ info }) => info.createdAt),
  created_by: text(({ info }) => info.createdBy),
  last_altered: time(({ info }) => info.updatedAt),
  ...nulls(Types.string, 'last_altered_by'),
};

const OWNER = text(({ info }: Found) => info.owner);
const storageType = ({ managed }: { managed: boolean }): string => (managed ? 'MANAGED' : 'EXTERNAL');

/** A row for each catalog, schema, table, view or volume. */
@Injectable()
export class ObjectTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly views: Views,
    private readonly volumes: Volumes,
  ) {}

  define(): Record<'catalogs' | 'schemata' | 'tables' | 'views' | 'volumes', SystemTable> {
    const { walk } = this;
    const views = walk.described(walk.source(['VIEW'], TABLE_LEVELS), (caller, { name }) =>
      this.views.find(caller, name),
    );
    const volumes = walk.described(walk.source(['VOLUME'], VOLUME_LEVELS), (caller, { name }) =>
      this.volumes.describe(caller, name),
    );
    return {
      catalogs: defineTable(walk.source(['CATALOG'], ['catalog_name']), {
        ...nameColumns(['catalog_name']),
        catalog_owner: OWNER,
        ...COMMENT_AND_HISTORY,
      }),
      schemata: defineTable(walk.source(['SCHEMA'], SCHEMA_LEVELS), {
        ...nameColumns(SCHEMA_LEVELS),
        schema_owner: OWNER,
        ...COMMENT_AND_HISTORY,
      }),
      tables: defineTable(walk.tables(TABLES, TABLE_LEVELS), {
        ...nameColumns(TABLE_LEVELS),
        table_type: text(({ table }) => (table ? storageType(table) : 'VIEW')),
        is_insertable_into: yesOrNo(({ table }) => table !== undefined),
        commit_action: text(() => 'PRESERVE'),
        table_owner: OWNER,
        ...COMMENT_AND_HISTORY,
        data_source_format: text(({ table }) => table && 'DELTA'),
        ...nulls(Types.string, 'storage_sub_directory'),
        storage_path: text(({ table }) => table?.location),
      }),
      views: defineTable(views, {
        ...nameColumns(TABLE_LEVELS),
        view_definition: text(({ sql }) => sql),
        check_option: text(() => 'NONE'),
        is_updatable: yesOrNo(() => false),
        is_insertable_into: yesOrNo(() => false),
        ...nulls(Types.string, 'sql_path'),
        is_materialized: yesOrNo(() => false),
      }),
      volumes: defineTable(volumes, {
        ...nameColumns(VOLUME_LEVELS),
        volume_type: text(storageType),
        volume_owner: OWNER,
        ...COMMENT_AND_HISTORY,
        storage_location: text(({ location }) => location),
      }),
    };
  }
}
