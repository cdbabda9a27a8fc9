import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import { type FunctionInfo, Functions } from '#lib/catalog';
import { Types } from '#lib/expr';
import { text } from '#lib/query';
import { parseDataType } from '#lib/sql';
import { defineTable, nulls } from '../definition.js';
import { CatalogWalk, nameColumns } from './catalog-walk.js';
import { typeColumns } from './data-types.js';
import { COMMENT_AND_HISTORY } from './objects.js';

/** Functions are not overloaded, so the specific name is the name. */
export const ROUTINE_LEVELS = ['catalog', 'schema', 'name'].map((level) => [
  `specific_${level}`,
  `routine_${level}`,
]);

export const ROUTINE_NAMES = {
  ...nameColumns(ROUTINE_LEVELS.map(([specific]) => specific!)),
  ...nameColumns(ROUTINE_LEVELS.map(([, routine]) => routine!)),
};

@Injectable()
export class RoutineTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly functions: Functions,
  ) {}

  define(): Record<'routines', SystemTable> {
    const routines = this.walk.described(this.walk.source(['FUNCTION'], ROUTINE_LEVELS), (caller, { name }) =>
      this.functions.describe(caller, name),
    );
    return {
      routines: defineTable(routines, {
        ...ROUTINE_NAMES,
        routine_owner: text(({ info }) => info.owner),
        routine_type: text(() => 'FUNCTION'),
        ...typeColumns(({ returns }: FunctionInfo) => parseDataType(returns)),
        routine_body: text(() => 'SQL'),
        routine_definition: text(({ body }) => body),
        ...nulls(Types.string, 'external_name', 'external_language', 'parameter_style', 'is_deterministic'),
        sql_data_access: text(({ readsTable }) => (readsTable ? 'READS SQL DATA' : 'CONTAINS SQL')),
        ...nulls(Types.string, 'is_null_call', 'sql_path'),
        security_type: text(() => 'DEFINER'),
        ...COMMENT_AND_HISTORY,
      }),
    };
  }
}
