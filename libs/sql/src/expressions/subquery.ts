import type { SubquerySyntax } from '#lib/expr';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import { USE_AN_ENGINE, type Operands } from './call-forms.js';

const JOIN_WORDS = ['JOIN', 'INNER', 'LEFT', 'RIGHT', 'FULL', 'CROSS', 'NATURAL', 'LATERAL', 'SEMI', 'ANTI'];
const ENGINE_CLAUSES = [
  'GROUP BY',
  'HAVING',
  'QUALIFY',
  'WINDOW',
  'UNION',
  'INTERSECT',
  'EXCEPT',
  'MINUS',
  'TABLESAMPLE',
];
const CLAUSE_WORDS = new Set([
  'FROM',
  'WHERE',
  'GROUP',
  'ORDER',
  'LIMIT',
  'OFFSET',
  'SELECT',
  'AS',
  ...JOIN_WORDS,
  ...ENGINE_CLAUSES,
]);

/** Without AS, a word that could begin a clause is not an alias. */
export function alias(cursor: Cursor): { alias?: string } {
  const named = cursor.skip('AS') || (cursor.isName() && !CLAUSE_WORDS.has(cursor.peek().key));
  return named ? { alias: identifier(cursor, 'an alias') } : {};
}

export function refuseJoin(cursor: Cursor): void {
  if (cursor.sees(',') || JOIN_WORDS.includes(cursor.peek().key)) {
    throw cursor.error('NOT_SUPPORTED', 'Joins are not supported', USE_AN_ENGINE);
  }
}

export function refuseEngineClause(cursor: Cursor): void {
  const clause = ENGINE_CLAUSES.find((phrase) => cursor.sees(phrase));
  if (clause) throw cursor.error('NOT_SUPPORTED', `${clause} is not supported`, USE_AN_ENGINE);
}

/** From SELECT to just before the closing parenthesis. */
export function subquery(cursor: Cursor, operands: Operands, use: 'IN' | 'EXISTS'): SubquerySyntax {
  cursor.expect('SELECT');
  cursor.skip('DISTINCT');
  const { position } = cursor;
  const items = cursor.skip('*') ? [] : cursor.list(() => operands.expression());
  if (use === 'IN' && items.length !== 1) {
    throw cursor.error(
      'NOT_SUPPORTED',
      'The subquery of IN must select exactly one value',
      'Use EXISTS to match several columns.',
      position,
    );
  }
  alias(cursor);
  cursor.expect('FROM');
  const source = { table: dottedName(cursor, 'the name of a table'), ...alias(cursor) };
  refuseJoin(cursor);
  const where = cursor.accept('WHERE') ? operands.expression() : undefined;
  refuseEngineClause(cursor);
  if (cursor.sees('ORDER BY') || cursor.sees('LIMIT'))
    throw cursor.error('NOT_SUPPORTED', 'A subquery cannot have ORDER BY or LIMIT');
  return { ...source, ...(use === 'IN' && { select: items[0] }), ...(where && { where }) };
}
