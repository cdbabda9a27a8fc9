import { formatName } from '#lib/expr';
import { conditionTextsOf, describeFunction, labelOf, type TagCondition } from '#lib/policy';
import type { PolicyRow, State } from './state.js';
import type { World } from './world.js';

export type List = Exclude<keyof State, 'revision' | 'objects' | 'tables' | 'views' | 'folders' | 'dropped'>;
export type RowOf<In extends List> = State[In][number];

/** How the rows of one list are compared, described and found in the audit trail. */
export interface Section<Row> {
  readonly kind: string;
  /** Whoever manages this object manages the row. */
  objectOf(row: Row): string;
  /** Unique among the object's rows in this list. */
  nameOf(row: Row): string;
  /** All else that files can say about it. */
  contentOf?(row: Row): unknown;
  describe(row: Row, world: World): string;
  /** Why files leave the row alone unless they declare it. */
  keptBecause?(row: Row, world: World): string | undefined;
  /** The audited actions that change such rows. */
  readonly actions: readonly string[];
  /** Pieces of JSON by which an audit record of this row is known. */
  mentions?(row: Row, world: World): string[];
}

const json = (value: unknown): string => JSON.stringify(value);
const withComment = (comment: string | null): string => (comment ? `, comment ${json(comment)}` : '');

export function describeTag({ key, value }: TagCondition): string {
  return value === null ? key : `${key} = ${value}`;
}

/** A filter's expression, or what follows `using` or `as`. */
export function definitionOf({ mask, maskCount, expression }: PolicyRow): string {
  if (mask === null || mask === 'EXPRESSION') return expression ?? '';
  if (mask === 'LAST') return `LAST(${maskCount})`;
  return expression === null ? mask : `${mask}(${expression})`;
}

const policies = (kind: PolicyRow['kind']): Section<PolicyRow> => ({
  kind,
  objectOf: ({ securableId }) => securableId,
  nameOf: ({ name }) => name,
  contentOf: (row) => [
    [row.restrictive, row.columnId, row.mask, row.maskCount, row.expression?.trim(), row.comment || null],
    [...new Set(row.withTags.map(({ key, value }) => json([key, value])))].sort(),
    row.exceptIds.toSorted(),
    // Left out where unused, so that what earlier applies recorded still compares equal.
    ...(row.toIds || row.when || row.matchColumns ? [[row.toIds?.toSorted(), conditionTextsOf(row)]] : []),
  ],
  describe(row, world) {
    const [to, except = []] = [row.toIds, row.exceptIds].map((ids) =>
      ids?.map((id) => world.roster.nameOf(id)).sort(),
    );
    const { when, matchColumns } = conditionTextsOf(row);
    return [
      `${row.restrictive ? 'restrictive ' : ''}${kind.toLowerCase()} ${row.name}`,
      ` on ${placeOf(world, row.securableId, row.columnId)}: ${definitionOf(row)}`,
      row.withTags.length > 0 ? `, with tags ${row.withTags.map(describeTag).sort().join(', ')}` : '',
      when ? `, when ${when}` : '',
      matchColumns ? `, on columns with ${matchColumns}` : '',
      to ? `, to ${to.join(', ')}` : '',
      except.length > 0 ? `, except ${except.join(', ')}` : '',
      withComment(row.comment),
    ].join('');
  },
  keptBecause: ({ source }) => (source ? 'propagated along lineage' : undefined),
  actions: [`CREATE ${kind}`, `DROP ${kind}`, `RENAME ${kind}`],
  mentions: ({ name }) => [`"name":${json(name)}`],
});

function placeOf(world: World, id: string, columnId: string | null): string {
  const object = world.object(id);
  return columnId ? `column ${world.columnName(id, columnId)} of ${object.fullName}` : labelOf(object);
}

/** In the order in which plans list them. */
export const SECTIONS: { readonly [In in List]: Section<RowOf<In>> } = {
  principals: {
    kind: 'GROUP',
    objectOf: ({ id }) => id,
    nameOf: () => '',
    describe: ({ name }) => `group ${name}`,
    actions: [],
  },
  members: {
    kind: 'MEMBER',
    objectOf: ({ groupId }) => groupId,
    nameOf: ({ memberId }) => memberId,
    describe: (row, { roster }) =>
      `member ${roster.nameOf(row.memberId)} of group ${roster.nameOf(row.groupId)}`,
    keptBecause: ({ fromClaims }) => (fromClaims ? 'set by the identity provider' : undefined),
    actions: ['ADD MEMBERS', 'REMOVE MEMBERS'],
    mentions: ({ memberId }, { roster }) => [json(roster.nameOf(memberId))],
  },
  tags: {
    kind: 'TAG',
    objectOf: ({ id }) => id,
    nameOf: () => '',
    contentOf: ({ allowedValues, comment, propagates }) => [
      allowedValues?.toSorted(),
      comment || null,
      propagates,
    ],
    describe: ({ name, allowedValues, comment, propagates }) =>
      `${propagates === 'never' ? 'never ' : ''}${propagates ? 'propagating ' : ''}tag ${name}${allowedValues ? ` with values ${allowedValues.join(', ')}` : ''}${withComment(comment)}`,
    actions: ['ALTER TAG', 'COMMENT'],
  },
  assignments: {
    kind: 'TAG ASSIGNMENT',
    objectOf: ({ securableId }) => securableId,
    nameOf: ({ columnId, key }) => `${columnId} ${key}`,
    contentOf: ({ value }) => value,
    describe: (row, world) => `tag ${describeTag(row)} on ${placeOf(world, row.securableId, row.columnId)}`,
    keptBecause: ({ securableId, columnId, source }, world) =>
      source
        ? 'propagated along lineage'
        : columnId && world.columnRow(securableId, columnId)?.[2]
          ? 'old versions hold the dropped column'
          : undefined,
    actions: ['SET TAGS', 'UNSET TAGS'],
    mentions: ({ securableId, columnId, key, value }, world) => [
      `${json(key)}:${json(value)}`,
      columnId ? `{"column":${json(world.columnName(securableId, columnId))}` : '{"tags":',
    ],
  },
  grants: {
    kind: 'GRANT',
    objectOf: ({ securableId }) => securableId,
    nameOf: ({ principalId, effect, privilege }) => `${principalId} ${effect} ${privilege}`,
    describe: ({ effect, privilege, securableId, principalId }, world) =>
      `${effect === 'DENY' ? 'deny' : 'grant'} ${privilege} on ${labelOf(world.object(securableId))} to ${world.roster.nameOf(principalId)}`,
    keptBecause: ({ origin }) => (origin === null ? undefined : `from ${origin}`),
    actions: ['GRANT', 'DENY', 'REVOKE'],
    mentions: ({ principalId, effect, privilege }, { roster }) => [
      `"principal":${json(roster.nameOf(principalId))}`,
      json(`${effect} ${privilege}`),
    ],
  },
  functions: {
    kind: 'FUNCTION',
    objectOf: ({ definition }) => definition.id,
    nameOf: () => '',
    contentOf: ({ definition, comment }) => [describeFunction(definition), comment || null],
    describe: ({ definition, comment }, world) =>
      `${labelOf(world.object(definition.id))}${describeFunction(definition)}${withComment(comment)}`,
    keptBecause: ({ definition }, world) =>
      world.isClaimed(definition.id) ? undefined : 'made outside the files',
    actions: ['REPLACE FUNCTION', 'COMMENT'],
  },
  filters: policies('ROW FILTER'),
  masks: policies('COLUMN MASK'),
  floors: {
    kind: 'RETENTION FLOOR',
    objectOf: ({ securableId }) => securableId,
    nameOf: ({ name }) => name,
    contentOf: ({ keep, withTags, comment }) => [
      keep,
      [...new Set(withTags.map(({ key, value }) => json([key, value])))].sort(),
      comment || null,
    ],
    describe: ({ name, securableId, keep, withTags, comment }, world) =>
      `retention floor ${name} on ${labelOf(world.object(securableId))}: ${keep}` +
      `${withTags.length > 0 ? `, with tags ${withTags.map(describeTag).sort().join(', ')}` : ''}${withComment(comment)}`,
    actions: ['CREATE RETENTION FLOOR', 'DROP RETENTION FLOOR'],
    mentions: ({ name }) => [`"name":${json(name)}`],
  },
  shares: {
    kind: 'SHARE',
    objectOf: ({ id }) => id,
    nameOf: () => '',
    contentOf: ({ comment }) => comment || null,
    describe: ({ name, comment }) => `share ${name}${withComment(comment)}`,
    actions: ['COMMENT'],
  },
  sharedTables: {
    kind: 'SHARED TABLE',
    objectOf: ({ shareId }) => shareId,
    nameOf: ({ tableId }) => tableId,
    contentOf: ({ as, history }) => [as, history],
    describe: ({ shareId, as, history, tableId }, world) =>
      `table ${world.object(tableId).fullName} in share ${world.object(shareId).name} as ${formatName(as)}${history ? ', with history' : ''}`,
    actions: ['SHARE TABLE', 'UNSHARE TABLE'],
    mentions: ({ as }) => [`"as":${json(formatName(as))}`],
  },
};

export const LISTS = Object.keys(SECTIONS) as List[];
