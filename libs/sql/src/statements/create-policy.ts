import { didYouMean } from '#lib/errors';
import {
  formatName,
  joinTagPredicates,
  printTagPredicate,
  tagPredicateOf,
  type TagPredicate,
} from '#lib/expr';
import { expression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier, principals } from '../reading/terms.js';
import type { Name, OnExisting, StatementFields } from '../statement.js';
import { COMMENT, type Parsed } from './grammar.js';
import { callArguments, functionName, MASKED_COLUMN } from './policy-calls.js';
import { onTarget } from './targets.js';

interface Match {
  readonly condition: TagPredicate;
  /** In lower case. */
  readonly alias: string | undefined;
}

/** Databricks' CREATE POLICY, with its conditions turned into the clauses of a filter or a mask. */
export function createPolicy(cursor: Cursor, name: string, onExisting: OnExisting): Parsed {
  const head = { name, onExisting, on: onTarget(cursor), ...clauses(cursor, COMMENT) };
  refuseGrantPolicy(cursor);
  const of =
    cursor.choose({ 'ROW FILTER': 'ROW FILTER', 'COLUMN MASK': 'COLUMN MASK' } as const) ?? cursor.fail();
  const called = functionName(cursor);
  cursor.expect('TO');
  const readers = { to: principals(cursor), except: cursor.accept('EXCEPT') ? principals(cursor) : [] };
  cursor.expect('FOR TABLES');
  const onTable = cursor.accept('WHEN') ? tableCondition(cursor) : [];
  const matches = cursor.accept('MATCH COLUMNS') ? matchList(cursor) : [];
  if (of === 'COLUMN MASK') cursor.expect('ON COLUMN');
  const masked =
    of === 'COLUMN MASK'
      ? aliased(cursor, matches, [identifier(cursor, 'an alias of MATCH COLUMNS')])
      : undefined;
  const columnOf = (alias: Name): string =>
    `column_matching(${printTagPredicate(aliased(cursor, matches, alias).condition)})`;
  const args = cursor.accept('USING COLUMNS') ? callArguments(cursor, columnOf) : [];

  // The policy applies only to tables in which every condition finds a column.
  const needed = matches
    .filter((match) => match !== masked)
    .map(({ condition }): TagPredicate => ({ op: 'column', operand: condition }));
  const when = [...onTable, ...needed];
  return {
    kind: 'createPolicy',
    of,
    ...head,
    ...readers,
    call: { ...called, args: masked ? [MASKED_COLUMN, ...args] : args },
    ...(when.length > 0 && { when: joinTagPredicates('and', when) }),
    ...(masked ? columnClause(masked.condition) : { withTags: [] }),
  };
}

function refuseGrantPolicy(cursor: Cursor): void {
  if (!cursor.sees('TO')) return;
  throw cursor.error(
    'NOT_SUPPORTED',
    'A policy cannot grant or deny privileges by tag',
    'Use GRANT or DENY on the catalog or the schema. A ROW FILTER or a COLUMN MASK stands before TO.',
  );
}

function tableCondition(cursor: Cursor): TagPredicate[] {
  const syntax = expression(cursor);
  return syntax.kind === 'literal' && syntax.value === true ? [] : [tagPredicateOf(syntax, 'table')];
}

function matchList(cursor: Cursor): Match[] {
  const aliases = new Set<string | undefined>();
  return cursor.list(() => {
    const condition = tagPredicateOf(expression(cursor), 'column');
    const hasAlias =
      cursor.accept('AS') || (cursor.isName() && !cursor.sees('ON COLUMN') && !cursor.sees('USING COLUMNS'));
    const { position } = cursor;
    const alias = hasAlias ? identifier(cursor, 'an alias').toLowerCase() : undefined;
    if (alias !== undefined && aliases.has(alias))
      throw cursor.error('INVALID_ARGUMENT', `The alias ${alias} is given twice`, undefined, position);
    aliases.add(alias);
    return { condition, alias };
  });
}

function aliased(cursor: Cursor, matches: readonly Match[], name: Name): Match {
  const found = matches.find(({ alias }) => name.length === 1 && alias === name[0]!.toLowerCase());
  if (found) return found;
  const written = formatName(name);
  throw cursor.error(
    'INVALID_ARGUMENT',
    `${written} is not an alias of MATCH COLUMNS`,
    didYouMean(
      written,
      matches.flatMap(({ alias }) => alias ?? []),
    ) ?? 'To name a column, use ALTER TABLE … SET ROW FILTER, or ALTER COLUMN … SET MASK.',
  );
}

/** Tags that must all be there are WITH TAGS. */
function columnClause(
  condition: TagPredicate,
): Pick<StatementFields['createPolicy'], 'withTags' | 'matchColumns'> {
  const parts = condition.op === 'and' ? condition.operands : [condition];
  const withTags = parts.flatMap((part) => (part.op === 'has' ? { key: part.key, value: part.value } : []));
  return withTags.length === parts.length ? { withTags } : { withTags: [], matchColumns: condition };
}
