import { WeirError } from '#lib/errors';
import { subqueriesOf, type Syntax } from '#lib/expr';
import {
  functionBindingsOf,
  groupsNamedIn,
  groupsWithFunctions,
  onlyMappingTable,
  type Calls,
  type ExpressionSetting,
  type FunctionBindings,
  type FunctionDefinition,
  type NameBindings,
} from '#lib/policy';
import { withFunctions } from '#lib/query';
import type { World } from './world.js';

/** An expression with its functions attached, and what its other names stand for. */
export interface Resolved {
  readonly syntax: Syntax;
  readonly setting: Omit<ExpressionSetting, 'table'>;
}

export type Definitions = (id: string) => FunctionDefinition | undefined;

export function functionsCalled(calls: Calls, definitionOf: Definitions): FunctionBindings | undefined {
  return functionBindingsOf(calls, (id) => {
    const definition = definitionOf(id);
    if (!definition)
      throw new WeirError('UNKNOWN_FUNCTION', 'It calls a function that is dropped or has an error');
    return definition;
  });
}

/** As the server binds a policy's or a function's expression. `ownTableIds` are those of its own subqueries. */
export function resolved(
  world: World,
  written: Syntax,
  functions: FunctionBindings | undefined,
  ownTableIds: readonly string[],
  storedGroups?: NameBindings['groups'],
): Resolved {
  const syntax = withFunctions(written, functions);
  const today = new Map<string, string>();
  for (const name of groupsNamedIn(syntax)) {
    const group = world.roster.named(name);
    if (group?.kind === 'GROUP') today.set(name, group.id);
  }
  const groups = groupsWithFunctions(written, functions, today, storedGroups);
  const tableId = onlyMappingTable(ownTableIds, functions);
  const mappingTable = tableId === undefined ? undefined : world.tableRow(tableId);
  if (tableId !== undefined && !mappingTable)
    throw new WeirError('NOT_FOUND', 'Its mapping table was dropped');
  return { syntax, setting: { functions, groups, mappingTable } };
}

/** With other definitions of its functions. Its own names keep their meaning. */
export function resolvedAgain(
  world: World,
  written: Syntax,
  functions: FunctionBindings | undefined,
  stored: { readonly groups: NameBindings['groups']; readonly mapping?: NameBindings['mapping'] | null },
): Resolved {
  const storedMapping = (subqueriesOf(written).length > 0 && stored.mapping) || undefined;
  const ownTableIds = storedMapping ? [storedMapping.tableId] : [];
  const { syntax, setting } = resolved(world, written, functions, ownTableIds, stored.groups);
  return { syntax, setting: { ...setting, storedMapping } };
}
