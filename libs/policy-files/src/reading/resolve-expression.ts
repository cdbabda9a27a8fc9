import { didYouMean, WeirError } from '#lib/errors';
import { formatName, subqueriesOf, type Syntax } from '#lib/expr';
import { groupsNamedIn, labelOf, pathOf, type Calls, type Securable } from '#lib/policy';
import { catalogFunctionsIn } from '#lib/query';
import type { Name } from '#lib/sql';
import { functionsCalled, resolved, type Resolved } from '../state/expression-setting.js';
import type { Text } from '../yaml/node.js';
import type { Draft } from './draft.js';

const FULL_NAME = { suggestion: 'Write its full name.' };

/** Finds the functions, groups and mapping table of an expression. Short names are looked for beside `near`. */
export function resolveExpression(
  draft: Draft,
  near: Securable,
  syntax: Syntax,
  written: Text,
  { subqueries = true } = {},
): Resolved {
  const { world, names } = draft;
  const functions = functionsCalled(callsIn(draft, near, syntax), draft.definitionOf);
  const tableIds = subqueries
    ? subqueriesOf(syntax).map(({ table }) => mappingTableId(draft, beside(near, table)))
    : [];
  checkGroups(draft, syntax, written);
  for (const { mapping } of functions?.definitions ?? []) {
    if (!mapping) continue;
    if (!world.has(mapping.tableId) || !names.sees(world.object(mapping.tableId)))
      throw new WeirError('NOT_FOUND', 'Its mapping table was dropped, or you may not see it');
    names.requireColumns(world.object(mapping.tableId));
  }
  return resolved(world, syntax, functions, tableIds);
}

function beside(near: Securable, name: Name): Name {
  const containers = pathOf(near).slice(0, Math.max(0, 3 - name.length));
  return [...containers.map((part) => part.name), ...name];
}

function callsIn({ world, names }: Draft, near: Securable, syntax: Syntax): Calls {
  return catalogFunctionsIn(syntax).flatMap(([written, parts]) => {
    const name = beside(near, parts);
    const called = world.named('FUNCTION', name);
    if (called && names.sees(called)) {
      // Plans and tests would show what it computes.
      if (!names.manages(called) && !world.access(names.viewer!, called).can('EXECUTE'))
        throw new WeirError(
          'PERMISSION_DENIED',
          `${names.viewer?.name} lacks EXECUTE on ${labelOf(called)}`,
          {
            suggestion: 'Ask its owner for a grant.',
          },
        );
      return [[written, called.id] as const];
    }
    // For a bare name, the checker suggests a built-in function.
    if (parts.length === 1) return [];
    throw new WeirError(
      'UNKNOWN_FUNCTION',
      `There is no function ${formatName(name)}, or you may not see it`,
      {
        suggestion: 'Define it under functions, or correct its name.',
      },
    );
  });
}

function checkGroups({ world, yaml }: Draft, syntax: Syntax, written: Text): void {
  for (const name of groupsNamedIn(syntax)) {
    if (world.roster.named(name)?.kind === 'GROUP') continue;
    const groups = world.state.principals.filter(({ kind }) => kind === 'GROUP').map((each) => each.name);
    yaml.error(written, `No group is named ${name}`, didYouMean(name, groups) ?? 'Declare it under groups.');
  }
}

function mappingTableId({ world, names }: Draft, name: Name): string {
  const table = world.named('TABLE', name);
  if (!table || !names.sees(table))
    throw new WeirError(
      'NOT_FOUND',
      `The mapping table ${formatName(name)} does not exist, or you may not see it`,
      FULL_NAME,
    );
  names.requireColumns(table);
  return table.id;
}
