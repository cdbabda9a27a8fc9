import type { FromSyntax } from '#lib/expr';
import { expression, operandsAt, writtenExpression } from '../expressions/operators.js';
import { fromClause, fromItem } from '../queries/from.js';
import { selectAll } from '../queries/select-all.js';
import { tableSource } from '../queries/table-source.js';
import { valuesBody } from '../queries/values.js';
import type { Cursor } from '../reading/cursor.js';
import type { WrittenExpression } from '../statement.js';
import type { MergeAction, MergeClause, RowSource } from '../write-statement.js';
import type { Grammar, Parsed } from './grammar.js';
import { assignments, columnList, rowSource, valueList, writeAlias } from './row-sources.js';
import { nameOf } from './targets.js';

function where(cursor: Cursor): WrittenExpression | undefined {
  return cursor.accept('WHERE') ? writtenExpression(cursor) : undefined;
}

function joined(cursor: Cursor): { from?: FromSyntax } {
  return cursor.skipForeign('FROM', 'USING') ? { from: fromClause(cursor, operandsAt(cursor)) } : {};
}

function update(cursor: Cursor): Parsed {
  const table = nameOf(cursor, 'TABLE');
  const alias = writeAlias(cursor);
  cursor.expect('SET');
  return { kind: 'update', table, alias, set: assignments(cursor), ...joined(cursor), where: where(cursor) };
}

function mergeSource(cursor: Cursor): RowSource {
  // Elsewhere it can be any item of FROM, which then has its own alias.
  if (cursor.foreign)
    return { kind: 'select', query: selectAll(fromItem(cursor, operandsAt(cursor), ['ON'])) };
  if (cursor.sees('(')) return cursor.parenthesized(() => rowSource(cursor));
  if (cursor.sees('VALUES (') && cursor.skip('VALUES')) return valuesBody(cursor, operandsAt(cursor));
  return { kind: 'select', query: selectAll(tableSource(cursor, operandsAt(cursor))) };
}

function merge(cursor: Cursor): Parsed {
  const evolve = cursor.accept('WITH SCHEMA EVOLUTION');
  cursor.expect('INTO');
  const table = nameOf(cursor, 'TABLE');
  const alias = writeAlias(cursor);
  cursor.expect('USING');
  const source = mergeSource(cursor);
  const sourceAlias = writeAlias(cursor);
  const sourceColumns = sourceAlias !== undefined && cursor.sees('(') ? columnList(cursor) : undefined;
  cursor.expect('ON');
  const on = expression(cursor);
  const clauses: MergeClause[] = [];
  cursor.expect('WHEN');
  cursor.list(() => clauses.push(mergeClause(cursor, clauses, alias ?? table.at(-1))), 'WHEN');
  return { kind: 'merge', table, alias, evolve, source, sourceAlias, sourceColumns, on, clauses };
}

function mergeClause(cursor: Cursor, earlier: readonly MergeClause[], alias?: string): MergeClause {
  const { position } = cursor;
  const on =
    cursor.choose<MergeClause['on']>({
      MATCHED: 'matched',
      'NOT MATCHED': 'notMatched',
      'NOT MATCHED BY TARGET': 'notMatched',
      'NOT MATCHED BY SOURCE': 'notMatchedBySource',
    }) ?? cursor.fail();
  if (!cursor.foreign && earlier.some((clause) => clause.on === on && !clause.when)) {
    const problem = 'An earlier clause of this kind has no condition, so this one can never apply';
    throw cursor.error('SYNTAX_ERROR', problem, undefined, position);
  }
  const when = cursor.accept('AND') ? expression(cursor) : undefined;
  cursor.expect('THEN');
  return { on, when, ...(on === 'notMatched' ? insertAction(cursor, alias) : changeAction(cursor, on)) };
}

function insertAction(cursor: Cursor, alias?: string): MergeAction {
  cursor.expect('INSERT');
  if (cursor.accept('*')) return { action: 'insert', values: '*' };
  const columns = cursor.sees('(') ? columnList(cursor, alias) : undefined;
  cursor.expect('VALUES');
  return { action: 'insert', columns, values: valueList(cursor) };
}

function changeAction(cursor: Cursor, on: MergeClause['on']): MergeAction {
  if (cursor.accept('DELETE')) return { action: 'delete' };
  cursor.expect('UPDATE SET');
  return { action: 'update', set: on === 'matched' && cursor.accept('*') ? '*' : assignments(cursor) };
}

export const ROW_CHANGES: Grammar = {
  statements: {
    UPDATE: update,
    MERGE: merge,
    'DELETE FROM': (cursor) => ({
      kind: 'delete',
      table: nameOf(cursor, 'TABLE'),
      alias: writeAlias(cursor),
      ...joined(cursor),
      where: where(cursor),
    }),
    'TRUNCATE TABLE': (cursor) => ({ kind: 'delete', table: nameOf(cursor, 'TABLE') }),
  },
};
