import { hasCode } from '#lib/errors';
import type { Syntax } from '#lib/expr';
import { USE_AN_ENGINE } from '../expressions/call-forms.js';
import { expression, writtenExpression } from '../expressions/operators.js';
import { alias, refuseEngineClause, refuseJoin } from '../expressions/subquery.js';
import { clauses } from '../reading/clauses.js';
import { Cursor } from '../reading/cursor.js';
import { dottedName, principal, string, wholeNumber } from '../reading/terms.js';
import type { Name, PointInTime, Select, SelectItem, SelectSource } from '../statement.js';
import { LIMIT, type Grammar, type Parsed } from './grammar.js';
import { tableName } from './targets.js';

export const QUERIES: Grammar = {
  statements: {
    SELECT: (cursor) => ({ kind: 'select', select: selectBody(cursor) }),
    EXPLAIN: (cursor) => ({
      kind: 'explain',
      ...clauses(cursor, { principal: { FOR: principal } }),
      select: select(cursor),
    }),
    'PLAN SCAN OF TABLE': (cursor) => {
      const table = dottedName(cursor);
      cursor.expect('FOR');
      return { kind: 'planScan', table, principal: principal(cursor) };
    },
    'PREVIEW FOR': (cursor) => ({ kind: 'preview', principal: principal(cursor), select: select(cursor) }),
    'REFRESH TABLE': (cursor) => ({ kind: 'refreshTable', table: dottedName(cursor) }),
  },
};

/** What follows DESCRIBE, if it is HISTORY or DETAIL. */
export function describeLog(cursor: Cursor): Parsed | undefined {
  if (cursor.acceptBeforeName('HISTORY'))
    return { kind: 'describeHistory', table: tableName(cursor), ...clauses(cursor, LIMIT) };
  return cursor.acceptBeforeName('DETAIL') ? { kind: 'describeDetail', table: tableName(cursor) } : undefined;
}

export function select(cursor: Cursor): Select {
  cursor.expect('SELECT');
  return selectBody(cursor);
}

function selectBody(cursor: Cursor): Select {
  const { position } = cursor;
  if (cursor.sees('DISTINCT'))
    throw cursor.error('NOT_SUPPORTED', 'SELECT DISTINCT is not supported', USE_AN_ENGINE);
  const starQualifiers: Name[] = [];
  const items = cursor.list(() => item(cursor, starQualifiers));
  const from: Select['from'] = cursor.accept('FROM') ? { ...source(cursor), ...alias(cursor) } : undefined;
  if (from) refuseJoin(cursor);
  const where = cursor.accept('WHERE') ? expression(cursor) : undefined;
  refuseEngineClause(cursor);
  const orderBy = cursor.accept('ORDER BY') ? cursor.list(() => ordering(cursor)) : [];
  const { limit, offset } = clauses(cursor, {
    limit: { LIMIT: () => (cursor.skip('ALL') ? undefined : wholeNumber(cursor)) },
    offset: { OFFSET: wholeNumber },
  });
  refuseEngineClause(cursor);

  if (items.length > 1 && items.some(({ kind }) => kind === 'count')) {
    throw cursor.error('NOT_SUPPORTED', 'count(*) must be alone in the select list', USE_AN_ENGINE, position);
  }
  if (!from && items.some(({ kind }) => kind === 'star')) cursor.fail();
  if (!starQualifiers.every((qualifier) => names(qualifier, from))) {
    throw cursor.error(
      'UNKNOWN_COLUMN',
      'Only the name or the alias of the table can stand before .*',
      undefined,
      position,
    );
  }
  return {
    items,
    ...(from && { from }),
    ...(where && { where }),
    orderBy,
    ...(limit !== undefined && { limit }),
    ...(offset !== undefined && { offset }),
  };
}

function names(qualifier: Name, from: Select['from']): boolean {
  const full = from?.alias === undefined ? (from?.name ?? []) : [from.alias];
  return qualifier.every((part, i) => part.toLowerCase() === full.at(i - qualifier.length)?.toLowerCase());
}

function item(cursor: Cursor, starQualifiers: Name[]): SelectItem {
  let ahead = 0;
  while (cursor.isName(ahead) && cursor.peek(ahead + 1).key === '.') ahead += 2;
  if (cursor.peek(ahead).key === '*') {
    if (ahead > 0) starQualifiers.push(dottedName(cursor));
    cursor.expect(ahead > 0 ? '. *' : '*');
    return { kind: 'star' };
  }
  const counted = cursor.peek(2);
  if (
    cursor.sees('COUNT (') &&
    (counted.key === '*' || (counted.kind === 'number' && counted.value === '1'))
  ) {
    cursor.next();
    cursor.parenthesized(() => cursor.next());
    return { kind: 'count', ...alias(cursor) };
  }
  return { kind: 'expression', expression: writtenExpression(cursor), ...alias(cursor) };
}

export function source(cursor: Cursor): SelectSource {
  if (cursor.sees('('))
    throw cursor.error('NOT_SUPPORTED', 'FROM takes a table, not a subquery', USE_AN_ENGINE);
  if (cursor.sees('TABLE_CHANGES (') && cursor.next()) return cursor.parenthesized(() => changes(cursor));
  const name = dottedName(cursor, 'the name of a table');
  const point = asOf(cursor);
  return { kind: 'table', name, ...(point && { asOf: point }) };
}

export function asOf(cursor: Cursor): PointInTime | undefined {
  const version = (): PointInTime => ({ version: wholeNumber(cursor, 'a version number') });
  const timestamp = (): PointInTime => ({ timestamp: expression(cursor) });
  // VERSION alone is an alias, so only the whole phrase is looked for.
  const found = Object.entries({
    VERSION: version,
    SYSTEM_VERSION: version,
    TIMESTAMP: timestamp,
    SYSTEM_TIME: timestamp,
  }).find(
    ([word]) => cursor.skip(`FOR ${word} AS OF`) || (cursor.sees(word) && cursor.accept(`${word} AS OF`)),
  );
  return found?.[1]();
}

function changes(cursor: Cursor): SelectSource {
  const name =
    cursor.peek().kind === 'string' ? nameInString(cursor) : dottedName(cursor, 'the name of a table');
  const point = (): PointInTime =>
    cursor.peek().kind === 'number' || cursor.sees('-')
      ? { version: wholeNumber(cursor, 'a version number') }
      : { timestamp: expression(cursor) };
  cursor.expect(',');
  return { kind: 'changes', name, from: point(), ...(cursor.accept(',') && { to: point() }) };
}

function nameInString(cursor: Cursor): Name {
  const { position } = cursor;
  try {
    const inner = new Cursor(string(cursor));
    const name = dottedName(inner);
    return inner.peek().kind === 'end' ? name : inner.fail();
  } catch (error) {
    if (!hasCode(error, 'SYNTAX_ERROR')) throw error;
    throw cursor.error(
      'SYNTAX_ERROR',
      'This string is not the name of a table',
      "Write it as 'catalog.schema.table'.",
      position,
    );
  }
}

function ordering(cursor: Cursor): { expression: Syntax; descending: boolean; nullsFirst: boolean } {
  const sorted = expression(cursor);
  const descending = cursor.choose({ ASC: false, DESC: true }) ?? false;
  return {
    expression: sorted,
    descending,
    nullsFirst: cursor.choose({ 'NULLS FIRST': true, 'NULLS LAST': false }) ?? !descending,
  };
}
