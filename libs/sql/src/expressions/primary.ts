import { formatName, RESERVED_WORDS, Types, type Syntax } from '#lib/expr';
import { seesQuery } from '../queries/lookahead.js';
import type { Cursor } from '../reading/cursor.js';
import { parameter } from '../reading/parameters.js';
import { dottedName, identifier } from '../reading/terms.js';
import { call, callOf } from './call-forms.js';
import { dataType } from './data-types.js';
import { computedFrom, foreignArguments, foreignOperand, skipForeignSuffix } from './foreign-forms.js';
import { interval, seesInterval } from './intervals.js';
import { literal } from './literals.js';
import type { Operands } from './operands.js';

/** Always the functions: a column that an engine adds under such a name must not change what a policy means. */
const WITHOUT_PARENTHESES = ['CURRENT_USER', 'CURRENT_DATE', 'CURRENT_TIMESTAMP'];

/** An operand with any `::type`, `[index]` and `.field` after it. */
export function primary(cursor: Cursor, operands: Operands): Syntax {
  let operand = atom(cursor, operands);
  for (;;) {
    const { position } = cursor;
    if (skipForeignSuffix(cursor)) operand = computedFrom(operand);
    else if (cursor.skip('::')) operand = { kind: 'cast', operand, type: dataType(cursor), position };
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
  const foreign = cursor.foreign && foreignOperand(cursor, operands);
  if (foreign) return foreign;
  const isQuotedName = cursor.isName() && cursor.peek().kind === 'string';
  const constant = isQuotedName ? undefined : (literal(cursor) ?? parameter(cursor));
  if (constant) return constant;
  const { position } = cursor;
  const { kind, key } = cursor.peek();
  if (key === '(') return parenthesized(cursor, operands);
  if (cursor.skip('CASE')) return { ...caseBody(cursor, operands), position };
  if (seesInterval(cursor) && cursor.skip('INTERVAL')) return interval(cursor);
  if (cursor.sees('EXISTS (') && seesQuery(cursor, 2) && cursor.skip('EXISTS')) {
    return {
      kind: 'exists',
      query: cursor.parenthesized(() => operands.query()),
      position,
    };
  }
  const isCall = (kind === 'word' || cursor.foreign) && cursor.peek(1).key === '(';
  if (WITHOUT_PARENTHESES.includes(key)) {
    return isCall ? call(cursor, operands) : { kind: 'call', name: cursor.next().value, args: [], position };
  }
  if (RESERVED_WORDS.has(key)) cursor.fail('an expression', 'A column of that name needs backticks.');
  if (!cursor.isName()) cursor.fail('an expression');
  if (isCall) return call(cursor, operands);
  const parts = dottedName(cursor);
  if (parts.length === 1 || !cursor.sees('(')) return { kind: 'name', parts, position };
  return callOf(cursor, operands, formatName(parts), position);
}

function parenthesized(cursor: Cursor, operands: Operands): Syntax {
  const { position } = cursor;
  return cursor.parenthesized(() => {
    if (seesQuery(cursor)) return { kind: 'subquery', query: operands.query(), position };
    const item = (): Syntax => operands.expression();
    const inside = cursor.foreign ? foreignArguments(cursor, operands, '', item).args : [item()];
    if (cursor.skip(',')) inside.push(...cursor.list(item));
    return inside.length === 1 ? inside[0]! : { kind: 'tuple', operands: inside, position };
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
