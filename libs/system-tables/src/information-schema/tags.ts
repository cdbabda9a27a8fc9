import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import type { ColumnInfo } from '#lib/catalog';
import type { TagCondition } from '#lib/policy';
import { text } from '#lib/query';
import { type Columns, columnName, defineTable, mapped } from '../definition.js';
import { CatalogWalk, type Kind, nameColumns, TABLES } from './catalog-walk.js';
import { SCHEMA_LEVELS } from './objects.js';

const TAGGED_TABLE = [...SCHEMA_LEVELS, 'table_name'];

const TAG: Columns<{ tag: TagCondition }> = {
  tag_name: text(({ tag }) => tag.key),
  tag_value: text(({ tag }) => tag.value ?? ''),
};

function* taggedIn(columns: readonly ColumnInfo[]): Iterable<{ column: string; tag: TagCondition }> {
  for (const { path, tags, fields } of columns) {
    for (const tag of tags) yield { column: path, tag };
    yield* taggedIn(fields);
  }
}

@Injectable()
export class TagTables {
  constructor(private readonly walk: CatalogWalk) {}

  define(): Record<`${'catalog' | 'schema' | 'table' | 'volume' | 'column'}_tags`, SystemTable> {
    const columnTags = mapped(this.walk.tables(['TABLE'], TAGGED_TABLE), function* (_, batch) {
      for (const found of batch)
        for (const tagged of taggedIn(found.table?.columns ?? [])) yield { ...found, ...tagged };
    });
    return {
      catalog_tags: this.tagsOn(['CATALOG'], ['catalog_name']),
      schema_tags: this.tagsOn(['SCHEMA'], SCHEMA_LEVELS),
      table_tags: this.tagsOn(TABLES, TAGGED_TABLE),
      volume_tags: this.tagsOn(['VOLUME'], [...SCHEMA_LEVELS, 'volume_name']),
      column_tags: defineTable(columnTags, {
        ...nameColumns(TAGGED_TABLE),
        column_name: columnName(({ column }) => column),
        ...TAG,
      }),
    };
  }

  private tagsOn(kinds: readonly Kind[], levels: readonly string[]): SystemTable {
    const tags = mapped(this.walk.source(kinds, levels), (_, batch) =>
      batch.flatMap((found) => found.info.tags.map((tag) => ({ ...found, tag }))),
    );
    return defineTable(tags, {
      ...nameColumns(levels),
      ...TAG,
      inherited_from: text(({ tag }) => tag.inheritedFrom),
    });
  }
}
