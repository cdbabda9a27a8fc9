import { typeName } from '#lib/expr';
import { dataType } from '../expressions/data-types.js';
import { writtenExpression } from '../expressions/operators.js';
import type { ParameterSyntax } from '../function-statement.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier, storedString } from '../reading/terms.js';
import type { OnExisting, WrittenExpression } from '../statement.js';
import { COMMENT, type Grammar, type Parsed } from './grammar.js';
import { nameOf } from './targets.js';

const AS_SQL = 'Weir has SQL functions: write the body as RETURN and one expression.';

export function parameterList(cursor: Cursor): ParameterSyntax[] {
  const names = new Set<string>();
  let hasDefaults = false;
  return cursor.list(() => {
    const { position } = cursor;
    const name = identifier(cursor, 'the name of a parameter');
    const type = typeName(dataType(cursor));
    const value = cursor.accept('DEFAULT') ? writtenExpression(cursor).text : null;
    const comment = cursor.accept('COMMENT') ? storedString(cursor) : null;
    if (names.has(name.toLowerCase()))
      throw cursor.error('SYNTAX_ERROR', `Two parameters are named ${name}`, undefined, position);
    if (hasDefaults && value === null)
      throw cursor.error(
        'SYNTAX_ERROR',
        `${name} follows a parameter with a DEFAULT, so it needs one too`,
        undefined,
        position,
      );
    names.add(name.toLowerCase());
    hasDefaults = value !== null;
    return { name, type, default: value, comment };
  });
}

function language(cursor: Cursor): void {
  if (cursor.isName() && !cursor.sees('SQL'))
    throw cursor.error('NOT_SUPPORTED', `Functions in ${cursor.peek().value} are not supported`, AS_SQL);
  cursor.expect('SQL');
}

function body(cursor: Cursor): WrittenExpression {
  if (cursor.sees('AS') || cursor.sees('ENVIRONMENT'))
    throw cursor.error('NOT_SUPPORTED', 'Functions in Python, Java or Scala are not supported', AS_SQL);
  cursor.expect('RETURN');
  const isQuery = cursor.skip('SELECT');
  const written = writtenExpression(cursor);
  if (!isQuery || cursor.atEnd) return written;
  throw cursor.error(
    'NOT_SUPPORTED',
    "A function's body is one expression, and not a query",
    'Read a mapping table with EXISTS (SELECT …) or IN (SELECT …), or use CREATE VIEW.',
  );
}

function createFunction(cursor: Cursor, onExisting: OnExisting): Parsed {
  const name = nameOf(cursor, 'FUNCTION');
  if (cursor.sees('AS')) body(cursor);
  const parameters = cursor.parenthesized(() => (cursor.sees(')') ? [] : parameterList(cursor)));
  if (cursor.sees('RETURNS TABLE'))
    throw cursor.error(
      'NOT_SUPPORTED',
      'Table-valued functions are not supported',
      'Use CREATE VIEW, and put the arguments in the WHERE of the query that reads it.',
    );
  const returns = cursor.accept('RETURNS') ? typeName(dataType(cursor)) : undefined;
  const { comment, readsNoTable } = clauses(cursor, {
    language: { LANGUAGE: language },
    // Every expression is deterministic.
    deterministic: { DETERMINISTIC: () => true, 'NOT DETERMINISTIC': () => false },
    readsNoTable: { 'CONTAINS SQL': () => true, 'READS SQL DATA': () => false },
    ...COMMENT,
  });
  return {
    kind: 'createFunction',
    name,
    onExisting,
    parameters,
    returns,
    comment,
    readsNoTable,
    body: body(cursor),
  };
}

function temporary(cursor: Cursor): never {
  throw cursor.error(
    'NOT_SUPPORTED',
    'Temporary functions are not supported',
    'Create it in a schema with CREATE FUNCTION, and drop it afterwards.',
  );
}

export const FUNCTIONS: Grammar = {
  creates: { FUNCTION: createFunction, 'TEMPORARY FUNCTION': temporary, 'TEMP FUNCTION': temporary },
  statements: {},
};
