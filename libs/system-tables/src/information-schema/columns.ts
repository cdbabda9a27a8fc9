import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import type { ColumnInfo } from '#lib/catalog';
import { Types } from '#lib/expr';
import { Views } from '#lib/lineage';
import { text } from '#lib/query';
import { defineTable, integer, mapped, nulls, type Source, yesOrNo } from '../definition.js';
import { CatalogWalk, type Found, nameColumns, TABLE_LEVELS, TABLES } from './catalog-walk.js';
import { typeColumns } from './data-types.js';

type Column = Pick<ColumnInfo, 'name' | 'dataType'> & Partial<Pick<ColumnInfo, 'nullable' | 'comment'>>;

interface Shape {
  readonly columns: readonly Column[];
  readonly partitionColumns?: readonly string[];
}

@Injectable()
export class ColumnTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly views: Views,
  ) {}

  define(): Record<'columns', SystemTable> {
    const columns = mapped(this.shapes(), function* (_, batch) {
      for (const { name, info, columns: all, partitionColumns = [] } of batch)
        for (const [place, column] of all.entries())
          yield {
            name,
            info,
            column,
            position: place + 1,
            partition: partitionColumns.indexOf(column.name) + 1,
          };
    });
    return {
      columns: defineTable(columns, {
        ...nameColumns(TABLE_LEVELS),
        column_name: text(({ column }) => column.name),
        ordinal_position: integer(({ position }) => position),
        ...nulls(Types.string, 'column_default'),
        is_nullable: yesOrNo(({ column }) => column.nullable ?? true),
        ...typeColumns(({ column }: { column: Column }) => column.dataType),
        ...nulls(
          Types.string,
          'is_identity',
          'identity_generation',
          'identity_start',
          'identity_increment',
          'identity_maximum',
          'identity_minimum',
          'identity_cycle',
          'is_generated',
          'generation_expression',
          'is_system_time_period_start',
          'is_system_time_period_end',
          'system_time_period_timestamp_generation',
        ),
        is_updatable: yesOrNo(({ info }) => info.kind === 'TABLE'),
        partition_index: integer(({ partition }) => partition || null),
        comment: text(({ column }) => column.comment),
      }),
    };
  }

  private shapes(): Source<Found & Shape> {
    const withTables = this.walk.tables(TABLES, TABLE_LEVELS);
    return this.walk.described(withTables, async (caller, { name, table }): Promise<Shape | undefined> => {
      return table ?? this.views.find(caller, name);
    });
  }
}
