import { RESERVED_WORDS, Types, type Syntax } from '#lib/expr';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import { call, type Operands } from './call-forms.js';
import { dataType } from './data-types.js';
import { interval, seesInterval } from './intervals.js';
import { literal } from './literals.js';
import { subquery } from './subquery.js';

/** Always the functions: a column that an engine adds under such a name must not change what a policy means. */
const WITHOUT_PARENTHESES = ['CURRENT_USER', 'CURRENT_DATE', 'CURRENT_TIMESTAMP'];

/** An operand with any `::type`, `[index]` and `.field` after it. */
export function primary(cursor: Cursor, operands: Operands): Syntax {
  let operand = atom(cursor, operands);
  for (;;) {
    const { position } = cursor;
    if (cursor.skip('::')) operand = { kind: 'cast', operand, type: dataType(cursor), position };
    else if (cursor.skip('[')) {
      operand = { kind: 'call', name: '[]', args: [operand, operands.expression()], position };
      cursor.expect(']');
    } else if (cursor.isName(1) && cursor.skip('.')) {
      const field: Syntax = { kind: 'literal', type: Types.string, value: identifier(cursor) };
      operand = { kind: 'call', name: '.', args: [operand, field], position };
    } else return operand;
  }
}

function atom(cursor: Cursor, operands: Operands): Syntax {
  const constant = literal(cursor);
  if (constant) return constant;
  const { position } = cursor;
  const { kind, key } = cursor.peek();
  if (key === '(') return parenthesized(cursor, operands);
  if (cursor.skip('CASE')) return { ...caseBody(cursor, operands), position };
  if (seesInterval(cursor) && cursor.skip('INTERVAL')) return interval(cursor);
  if (cursor.sees('EXISTS (') && cursor.skip('EXISTS')) {
    return {
      kind: 'exists',
      subquery: cursor.parenthesized(() => subquery(cursor, operands, 'EXISTS')),
      position,
    };
  }
  const isCall = kind === 'word' && cursor.peek(1).key === '(';
  if (WITHOUT_PARENTHESES.includes(key)) {
    return isCall ? call(cursor, operands) : { kind: 'call', name: cursor.next().value, args: [], position };
  }
  if (RESERVED_WORDS.has(key)) cursor.fail('an expression', 'A column of that name needs backticks.');
  if (!cursor.isName()) cursor.fail('an expression');
  return isCall ? call(cursor, operands) : { kind: 'name', parts: dottedName(cursor), position };
}

function parenthesized(cursor: Cursor, operands: Operands): Syntax {
  if (cursor.sees('( SELECT'))
    throw cursor.error('NOT_SUPPORTED', 'A subquery can stand only after IN or EXISTS');
  return cursor.parenthesized(() => {
    const inside = operands.expression();
    if (cursor.sees(','))
      throw cursor.error('NOT_SUPPORTED', 'Tuples are not supported', 'Compare each value, or use EXISTS.');
    return inside;
  });
}

function caseBody(cursor: Cursor, operands: Operands): Syntax {
  const operand = cursor.sees('WHEN') ? undefined : operands.expression();
  cursor.expect('WHEN');
  const branches = cursor.list(() => {
    const when = operands.expression();
    cursor.expect('THEN');
    return { when, result: operands.expression() };
  }, 'WHEN');
  const otherwise = cursor.accept('ELSE') ? operands.expression() : undefined;
  cursor.expect('END');
  return { kind: 'case', ...(operand && { operand }), branches, ...(otherwise && { otherwise }) };
}
