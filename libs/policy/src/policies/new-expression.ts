import {
  column,
  check,
  checkPredicate,
  functionNameOf,
  Types,
  walkSyntax,
  type Expr,
  type Field,
  type Scope,
  type Syntax,
} from '#lib/expr';
import { pathOf } from '../securable.js';
import type { GovernedTable } from './governed-table.js';
import { recordingScope } from './name-binding.js';
import type { NameBindings } from './policy.js';

export interface ExpressionSetting {
  /** Absent for a policy on a schema or a catalog. */
  readonly table?: GovernedTable | undefined;
  readonly mappingTable?: { readonly id: string; readonly fields: readonly Field[] } | undefined;
  /** Ids by lower-case name. */
  readonly groups: ReadonlyMap<string, string>;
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

/** Checks an expression as far as its setting allows, and records what its names mean. */
export function bindNewExpression(
  syntax: Syntax,
  purpose: 'filter' | 'mask',
  { table, mappingTable, groups }: ExpressionSetting,
): NameBindings {
  const columns = new Map<string, string>();
  const mappingColumns = new Map<string, string>();
  const fullName = table ? pathOf(table.securable).map(({ name }) => name) : [];
  const qualifiers = [['t'], ...fullName.map((_, index) => fullName.slice(index))];
  const scope: Scope = {
    ...(table ? recordingScope(table.shape.fields, columns) : { fields: [], resolveColumn: anyColumn }),
    qualifiers,
    columnTagged: (key) => anyColumn([`column_tagged(${key})`]),
    ...(mappingTable && {
      mappingTable: () => ({
        id: mappingTable.id,
        scope: recordingScope(mappingTable.fields, mappingColumns),
      }),
    }),
  };
  (purpose === 'filter' ? checkPredicate : check)(syntax, scope);
  return {
    ...(table && { columns: [...columns] }),
    qualifiers,
    groups: [...groups],
    ...(mappingTable && { mapping: { tableId: mappingTable.id, columns: [...mappingColumns] } }),
  };
}
