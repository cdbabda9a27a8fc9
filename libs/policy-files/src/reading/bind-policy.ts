import { didYouMean, WeirError } from '#lib/errors';
import { formatName, subqueriesOf, type Syntax } from '#lib/expr';
import {
  bindNewExpression,
  groupsNamedIn,
  pathOf,
  tagKeysUsedBy,
  type ExpressionSetting,
  type Securable,
} from '#lib/policy';
import { parseExpression } from '#lib/sql';
import { policyOf } from '../state/policy-row.js';
import type { PolicyRow } from '../state/state.js';
import { placeWithin, type Text } from '../yaml/node.js';
import type { Draft } from './draft.js';

/** Checks a new or changed policy's expression, and binds its names as the server will. */
export function bindPolicy(
  draft: Draft,
  on: Securable,
  row: PolicyRow,
  written: Text,
): PolicyRow | undefined {
  const { yaml, world } = draft;
  const { expression } = row;
  if (expression === null) return row;
  const bound = yaml.attempt(
    ({ position }) => (row.mask === 'REDACT' ? written : placeWithin(written, position)),
    (): PolicyRow => {
      const syntax = parseExpression(row.mask === 'REDACT' ? expression : written.text);
      const isFilter = row.kind === 'ROW FILTER';
      const setting = {
        table: on.kind === 'TABLE' ? world.table(on.id) : undefined,
        mappingTable: isFilter ? mappingTableOf(draft, on, syntax) : undefined,
        groups: groupsOf(draft, syntax, written),
      };
      return { ...row, names: bindNewExpression(syntax, isFilter ? 'filter' : 'mask', setting) };
    },
    'Correct the expression: docs/expressions.md has the language.',
  );
  for (const key of bound
    ? tagKeysUsedBy({ ...policyOf(bound, on), withTags: [], when: null, matchColumns: null })
    : [])
    draft.tag(key, written);
  return bound;
}

function groupsOf({ world, yaml }: Draft, syntax: Syntax, written: Text): Map<string, string> {
  const ids = new Map<string, string>();
  for (const name of groupsNamedIn(syntax)) {
    const group = world.roster.named(name);
    if (group?.kind === 'GROUP') ids.set(name, group.id);
    else {
      const groups = world.state.principals.filter(({ kind }) => kind === 'GROUP').map((each) => each.name);
      yaml.error(
        written,
        `No group is named ${name}`,
        didYouMean(name, groups) ?? 'Declare it under groups.',
      );
    }
  }
  return ids;
}

function mappingTableOf(
  { world, names }: Draft,
  on: Securable,
  syntax: Syntax,
): ExpressionSetting['mappingTable'] {
  const written = subqueriesOf(syntax)[0]?.table;
  if (!written) return undefined;
  const name = [
    ...pathOf(on)
      .slice(0, Math.max(0, 3 - written.length))
      .map((part) => part.name),
    ...written,
  ];
  const table = world.named('TABLE', name);
  if (!table || !names.sees(table)) {
    throw new WeirError(
      'NOT_FOUND',
      `The mapping table ${formatName(name)} does not exist, or you may not see it`,
      {
        suggestion: 'Write its full name.',
      },
    );
  }
  names.requireColumns(table);
  return { id: table.id, fields: world.table(table.id).shape.fields };
}
