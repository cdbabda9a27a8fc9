import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import { type KeyInfo, TableKeys } from '#lib/catalog';
import { Types } from '#lib/expr';
import { text } from '#lib/query';
import { type Columns, defineTable, integer, mapped, nulls, yesOrNo } from '../definition.js';
import { CatalogWalk, type Found, idsOf, nameColumns, TABLE_LEVELS } from './catalog-walk.js';

type Keyed = Found & { readonly key: KeyInfo };

const LEVELS = [
  ['constraint_catalog', 'table_catalog'],
  ['constraint_schema', 'table_schema'],
  ['constraint_table', 'table_name'],
];

const CONSTRAINT: Columns<Keyed> = {
  ...nameColumns(['constraint_catalog', 'constraint_schema']),
  constraint_name: text(({ key }) => key.name),
};

/** The informational primary and foreign keys. */
@Injectable()
export class KeyTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly keys: TableKeys,
  ) {}

  define(): Record<'table_constraints' | 'key_column_usage' | 'referential_constraints', SystemTable> {
    const keys = mapped(this.walk.source(['TABLE'], LEVELS), async (caller, batch): Promise<Keyed[]> => {
      const byTable = await this.keys.getEach(caller, idsOf(batch));
      return batch.flatMap((found) => (byTable.get(found.info.id) ?? []).map((key) => ({ ...found, key })));
    });
    const columns = mapped(keys, (_, batch) =>
      batch.flatMap((keyed) => keyed.key.columns.map((column, place) => ({ ...keyed, column, place }))),
    );
    const foreign = mapped(keys, (_, batch) =>
      batch.flatMap((keyed) => (keyed.key.references ? { ...keyed, parent: keyed.key.references } : [])),
    );
    return {
      table_constraints: defineTable(keys, {
        ...CONSTRAINT,
        ...nameColumns(TABLE_LEVELS),
        constraint_type: text(({ key }) => (key.references ? 'FOREIGN KEY' : 'PRIMARY KEY')),
        is_deferrable: yesOrNo(() => true),
        initially_deferred: yesOrNo(() => true),
        enforced: yesOrNo(() => false),
        ...nulls(Types.string, 'comment'),
      }),
      key_column_usage: defineTable(columns, {
        ...CONSTRAINT,
        ...nameColumns(TABLE_LEVELS),
        column_name: text(({ column }) => column),
        ordinal_position: integer(({ place }) => place + 1),
        position_in_unique_constraint: integer(({ key, place }) => key.references?.positions[place]),
      }),
      referential_constraints: defineTable(foreign, {
        ...CONSTRAINT,
        unique_constraint_catalog: text(({ parent }) => parent.table[0]),
        unique_constraint_schema: text(({ parent }) => parent.table[1]),
        unique_constraint_name: text(({ parent }) => parent.name),
        match_option: text(() => 'FULL'),
        update_rule: text(() => 'NO ACTION'),
        delete_rule: text(() => 'NO ACTION'),
        // A key's name is unique only within its table.
        constraint_table: text(({ name }) => name[2]),
        unique_constraint_table: text(({ parent }) => parent.table[2]),
      }),
    };
  }
}
