import { WeirError } from '#lib/errors';
import {
  check,
  checkPredicate,
  column,
  functionNameOf,
  printTagPredicate,
  Types,
  walkSyntax,
  type Expr,
  type Field,
  type Scope,
  type Syntax,
} from '#lib/expr';
import { ColumnTree } from '../columns/column.js';
import type { FunctionBindings } from '../functions/definition.js';
import { pathOf } from '../securable.js';
import { columnFinders } from './column-finders.js';
import type { GovernedTable } from './governed-table.js';
import { recordedScope, recordingScope } from './name-binding.js';
import type { NameBindings } from './policy.js';

export interface ExpressionSetting {
  /** Absent for a policy on a schema or a catalog. */
  readonly table?: GovernedTable | undefined;
  readonly mappingTable?: { readonly id: string; readonly fields: readonly Field[] } | undefined;
  /** Ids by lower-case name. */
  readonly groups: ReadonlyMap<string, string>;
  readonly functions?: FunctionBindings | undefined;
  /** For an expression that is bound again: what the names in its own subqueries meant. */
  readonly storedMapping?: NameBindings['mapping'] | undefined;
}

/** The constant group names that an expression passes to `is_member()`, in lower case. */
export function groupsNamedIn(syntax: Syntax): string[] {
  const names = new Set<string>();
  walkSyntax(syntax, (node) => {
    const [argument] = node.kind === 'call' && functionNameOf(node.name) === 'is_member' ? node.args : [];
    if (argument?.kind === 'literal' && typeof argument.value === 'string')
      names.add(argument.value.toLowerCase());
  });
  return [...names];
}

/** Stands for a column that only a table can give a type. */
function anyColumn(path: readonly string[]): Expr {
  return column(path, Types.void);
}

/** The groups of an expression and its functions. One that was bound before stays bound, and others are today's. */
export function groupsWithFunctions(
  written: Syntax,
  functions: FunctionBindings | undefined,
  today: ReadonlyMap<string, string>,
  stored: NameBindings['groups'] = [],
): Map<string, string> {
  const own = new Map([...today, ...stored]);
  const bound = new Map(
    groupsNamedIn(written).flatMap((name) => (own.has(name) ? [[name, own.get(name)!]] : [])),
  );
  for (const [name, id] of functions?.definitions.flatMap(({ groups }) => groups) ?? []) {
    if ((bound.get(name) ?? id) !== id)
      throw new WeirError(
        'INVALID_ARGUMENT',
        `${name} would mean two groups, since one of that name was renamed or dropped`,
        {
          suggestion: 'Replace the function that names the earlier one.',
        },
      );
    bound.set(name, id);
  }
  return new Map([...today, ...bound]);
}

/** The id of the one table that an expression's own subqueries and its functions read. */
export function onlyMappingTable(
  ownIds: readonly string[],
  functions: FunctionBindings | undefined,
): string | undefined {
  const called = functions?.definitions.flatMap(({ mapping }) => mapping?.tableId ?? []) ?? [];
  const [id, another] = new Set([...ownIds, ...called]);
  if (another === undefined) return id;
  throw new WeirError('NOT_SUPPORTED', 'An expression can read only one mapping table');
}

/** Notes which columns of the mapping table an expression reads. */
export class MappingRecord {
  readonly scope: Pick<Scope, 'mappingTable'>;
  private readonly columns = new Map<string, string>();

  constructor(private readonly setting: Omit<ExpressionSetting, 'table'>) {
    const { mappingTable: table } = setting;
    this.scope = table
      ? { mappingTable: () => ({ id: table.id, scope: recordingScope(table.fields, this.columns) }) }
      : {};
  }

  /** After the check. Refuses where a name that was bound earlier has come to mean another column. */
  finish(): NameBindings['mapping'] {
    const { mappingTable, functions, storedMapping } = this.setting;
    if (!mappingTable) return undefined;
    const earlier = [storedMapping, ...(functions?.definitions ?? []).map(({ mapping }) => mapping)];
    const pairs = earlier.flatMap((mapping) => mapping?.columns ?? []);
    if (pairs.some(([key, id]) => (this.columns.get(key) ?? id) !== id))
      throw new WeirError('POLICY_UNBOUND', 'A column of its mapping table was renamed or replaced', {
        suggestion: 'Replace the function or the filter that reads that column.',
      });
    return { tableId: mappingTable.id, columns: [...this.columns] };
  }
}

/**
 * Checks an expression as far as its setting allows, and records what its names mean. With `stored`, the names of the
 * governed table's columns keep the meaning that they have there.
 */
export function bindNewExpression(
  syntax: Syntax,
  purpose: 'filter' | 'mask',
  setting: ExpressionSetting,
  stored?: NameBindings,
): NameBindings {
  const { table, groups, functions } = setting;
  if (purpose === 'mask' && functions && setting.mappingTable)
    throw new WeirError('NOT_SUPPORTED', 'A mask cannot call a function that reads a mapping table', {
      suggestion:
        'Decide by group, with is_account_group_member() or EXCEPT, or by current_user_attribute().',
    });
  const columns = new Map(stored?.columns);
  const mappingRecord = new MappingRecord(setting);
  const fullName = table ? pathOf(table.securable).map(({ name }) => name) : [];
  const qualifiers = stored?.qualifiers ?? [['t'], ...fullName.map((_, index) => fullName.slice(index))];
  const own = ({ shape: { fields } }: GovernedTable): Scope =>
    stored?.columns
      ? recordedScope(new ColumnTree(fields), stored.columns, (name) => `The table has no column ${name}`)
      : recordingScope(fields, columns);
  const byName = !table || (stored && !stored.columns);
  const scope: Scope = {
    ...(byName ? { fields: [], resolveColumn: anyColumn } : own(table)),
    qualifiers,
    columnTagged: (key) => anyColumn([`column_tagged(${key})`]),
    resolve: columnFinders({
      matching: (condition) => anyColumn([`column_matching(${printTagPredicate(condition)})`]),
      masked: purpose === 'mask' ? () => anyColumn(['masked_column()']) : undefined,
    }),
    ...(purpose === 'filter' && mappingRecord.scope),
  };
  (purpose === 'filter' ? checkPredicate : check)(syntax, scope);
  const mapping = mappingRecord.finish();
  return {
    ...(!byName && { columns: [...columns] }),
    qualifiers,
    groups: [...groups],
    ...(mapping && { mapping }),
    ...(functions && { functions }),
  };
}
