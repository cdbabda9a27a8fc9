import { formatName } from '#lib/expr';
import { conditionTextsOf, parameterListOf, pathOf, type TagCondition } from '#lib/policy';
import { RETENTION_PROPERTIES } from '../reading/read-retention.js';
import type { Declaration } from '../state/declarations.js';
import { compareTexts, grouped } from '../state/grouped.js';
import { definitionOf, type List, type RowOf } from '../state/sections.js';
import type { PolicyRow } from '../state/state.js';
import type { World } from '../state/world.js';
import { record, sorted, type Tree } from './yaml-text.js';

/** What a file says under the name of one object, from the declarations that stand on it. */
export function bodyOf(world: World, id: string, declarations: readonly Declaration[]): Tree {
  const rows = <In extends List>(list: In): RowOf<In>[] =>
    declarations.filter((each) => each.list === list).map(({ row }) => row as RowOf<In>);
  const nameOf = (id: string): string => world.roster.nameOf(id);
  if (rows('principals').length > 0)
    return rows('members')
      .map(({ memberId }) => nameOf(memberId))
      .sort();

  const privileges = (effect: string): Tree => {
    const byName = grouped(
      rows('grants').filter((row) => row.effect === effect),
      ({ principalId }) => nameOf(principalId),
    );
    return sorted([...byName].map(([name, own]) => [name, own.map(({ privilege }) => privilege).sort()]));
  };
  const policies = (own: readonly PolicyRow[]): Tree =>
    sorted(own.map((row) => [row.name, policyBody(world, row)]));
  const byColumn = grouped(
    rows('assignments'),
    (row) => row.columnId && world.columnName(row.securableId, row.columnId),
  );
  const shared = rows('sharedTables').map(({ tableId, as, history }) => {
    const table = world.object(tableId);
    const isOwn =
      as.join('.') ===
      pathOf(table)
        .slice(1)
        .map(({ name }) => name)
        .join('.');
    return [table.fullName, orNothing(record({ as: isOwn ? undefined : formatName(as), history }))] as const;
  });
  const [routine] = rows('functions');
  return orNothing(
    record({
      values: rows('tags')[0]?.allowedValues,
      propagates: rows('tags')[0]?.propagates,
      comment: (rows('tags')[0] ?? rows('shares')[0] ?? routine)?.comment,
      parameters: routine && parameterListOf(routine.definition.parameters),
      returns: routine?.definition.returns,
      as: routine?.definition.body,
      tables: sorted(shared),
      tags: tagsOf(byColumn.get('') ?? []),
      grants: privileges('ALLOW'),
      denies: privileges('DENY'),
      columns: sorted(
        [...byColumn].filter(([name]) => name).map(([name, tags]) => [name, record({ tags: tagsOf(tags) })]),
      ),
      row_filters: policies(rows('filters')),
      masks: policies(rows('masks')),
      retention: retentionOf(world, id),
      retention_floors: sorted(
        rows('floors').map(({ name, comment, keep, withTags }) => [
          name,
          record({ comment, keep, with_tags: tagsOf(withTags) }),
        ]),
      ),
    }),
  );
}

export function retentionOf(world: World, id: string): Map<string, Tree> {
  const properties = world.tableRow(id)?.retention;
  if (!properties) return new Map();
  const entries = Object.entries(RETENTION_PROPERTIES).map(([key, property]) => [
    key,
    properties[property]?.replace(/^interval /i, ''),
  ]);
  return record(Object.fromEntries(entries));
}

function orNothing(body: Map<string, Tree>): Tree {
  return body.size > 0 ? body : null;
}

function tagsOf(pairs: readonly TagCondition[]): Tree {
  if (pairs.every(({ value }) => value === null)) return [...new Set(pairs.map(({ key }) => key))].sort();
  const byKey = sorted(pairs.map(({ key, value }) => [key, value]));
  if (byKey.size === pairs.length) return byKey;
  // A policy may ask for two values of one key, on different columns.
  const inOrder = pairs.toSorted(
    (a, b) => compareTexts(a.key, b.key) || compareTexts(a.value ?? '', b.value ?? ''),
  );
  return inOrder.map(({ key, value }) => new Map([[key, value]]));
}

function policyBody(world: World, row: PolicyRow): Tree {
  const key = row.mask === null ? 'where' : row.mask === 'EXPRESSION' ? 'as' : 'using';
  const { when, matchColumns } = conditionTextsOf(row);
  const body = record({
    comment: row.comment,
    column: row.columnId && world.columnName(row.securableId, row.columnId),
    [key]: definitionOf(row).trim(),
    restrictive: row.restrictive,
    with_tags: tagsOf(row.withTags),
    when,
    match_columns: matchColumns,
    to: row.toIds?.map((id) => world.roster.nameOf(id)).sort(),
    except: row.exceptIds.map((id) => world.roster.nameOf(id)).sort(),
  });
  // Without the key it would bind everybody.
  return row.toIds?.length === 0 ? body.set('to', []) : body;
}
