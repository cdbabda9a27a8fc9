import type { Position } from '#lib/errors';
import type { Syntax, SyntaxOf } from '#lib/expr';
import { seesAll, seesAlias, starQualifier } from '../queries/lookahead.js';
import { orderings, windowOf } from '../queries/windows.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { identifier } from '../reading/terms.js';
import { dataType } from './data-types.js';
import { foreignArguments } from './foreign-forms.js';
import { maskArguments } from './named-arguments.js';
import type { Operands } from './operands.js';

const EXTRACTED: Choices<string> = {
  YEAR: 'year',
  QUARTER: 'quarter',
  MONTH: 'month',
  WEEK: 'weekofyear',
  DAY: 'day',
  DAYOFWEEK: 'dayofweek',
  DOW: 'dayofweek',
  DOY: 'dayofyear',
  HOUR: 'hour',
  MINUTE: 'minute',
};

/** A name and its parenthesized arguments, which some functions separate by keywords. */
export function call(cursor: Cursor, operands: Operands): Syntax {
  const { position } = cursor;
  const { key, value: name } = cursor.peek();
  cursor.next();
  if (cursor.foreign || !['CAST', 'TRY_CAST', 'EXTRACT', 'POSITION'].includes(key))
    return callOf(cursor, operands, name, position);
  return cursor.parenthesized((): Syntax => {
    if (key === 'CAST' || key === 'TRY_CAST') {
      const operand = operands.expression();
      cursor.expect('AS');
      return {
        kind: 'cast',
        operand,
        type: dataType(cursor),
        position,
        ...(key === 'TRY_CAST' && { lenient: true }),
      };
    }
    if (key === 'EXTRACT') {
      const part = cursor.choose(EXTRACTED) ?? cursor.fail();
      cursor.expect('FROM');
      return { kind: 'call', name: part, args: [operands.expression()], position };
    }
    const part = operands.value();
    if (!cursor.accept(',')) cursor.expect('IN');
    return { kind: 'call', name: 'locate', args: [part, operands.value()], position };
  });
}

/** What follows the name of any function, also of one that Weir does not know. */
export function callOf(
  cursor: Cursor,
  operands: Operands,
  name: string,
  position: Position,
): SyntaxOf<'call'> {
  cursor.expect('(');
  const distinct = cursor.skip('DISTINCT');
  if (!distinct && seesAll(cursor)) cursor.next();
  const item = (): Syntax => argument(cursor, operands);
  const items = (): Syntax[] => (/^mask$/i.test(name) ? maskArguments(cursor, item) : cursor.list(item));
  const { args, orderBy } = cursor.foreign
    ? foreignArguments(cursor, operands, name, item)
    : { args: cursor.sees(')') ? [] : items(), orderBy: [] };
  if (/^substr(ing)?$/i.test(name) && args.length === 1 && cursor.skip('FROM')) {
    args.push(operands.expression());
    if (cursor.skip('FOR')) args.push(operands.expression());
  }
  let ignoreNulls = nullTreatment(cursor);
  cursor.expect(')');
  const withinGroup =
    cursor.skip('WITHIN GROUP') &&
    cursor.parenthesized(() => {
      cursor.expect('ORDER BY');
      return orderings(cursor, operands);
    });
  const filter = cursor.skip('FILTER ( WHERE') && operands.expression();
  if (filter) cursor.expect(')');
  ignoreNulls ??= nullTreatment(cursor);
  // OVER alone is an alias.
  const isWindow = cursor.sees('OVER (') || (cursor.sees('OVER') && seesAlias(cursor, 1));
  const over = isWindow && cursor.skip('OVER') && windowOf(cursor, operands);
  return {
    kind: 'call',
    name,
    args,
    position,
    ...(distinct && { distinct }),
    ...(ignoreNulls !== undefined && { ignoreNulls }),
    ...(orderBy.length > 0 && { withinGroup: orderBy }),
    ...(withinGroup && { withinGroup }),
    ...(filter && { filter }),
    ...(over && { over }),
  };
}

function nullTreatment(cursor: Cursor): boolean | undefined {
  if (cursor.skip('IGNORE NULLS')) return true;
  return cursor.skip('RESPECT NULLS') ? false : undefined;
}

function seesParameters(cursor: Cursor, arrow: number): boolean {
  for (let at = 1; at < arrow - 1; at++) if (!cursor.isName(at) && cursor.peek(at).key !== ',') return false;
  return cursor.isName() || cursor.sees('(');
}

function argument(cursor: Cursor, operands: Operands): Syntax {
  const { position } = cursor;
  const star = starQualifier(cursor);
  if (star) return { kind: 'star', ...star, position };
  if (!cursor.foreign && cursor.peek(1).key === '=' && cursor.peek(2).key === '>')
    throw cursor.error(
      'NOT_SUPPORTED',
      'Only mask() takes arguments by name',
      'Give the arguments in the order of the parameters.',
    );
  const arrow = cursor.sees('(') ? cursor.pastBracket(0) : 1;
  if (cursor.peek(arrow).key !== '-' || cursor.peek(arrow + 1).key !== '>') return operands.expression();
  // `doc -> 'key'` and `doc ->> 'key'` read JSON.
  const { kind, key } = cursor.peek(arrow + 2);
  if (cursor.foreign && (kind === 'string' || key === '>' || !seesParameters(cursor, arrow)))
    return operands.expression();
  const parameters = cursor.sees('(')
    ? cursor.parenthesized(() => cursor.list(() => identifier(cursor)))
    : [identifier(cursor)];
  cursor.expect('- >');
  return { kind: 'lambda', parameters, body: operands.expression(), position };
}
