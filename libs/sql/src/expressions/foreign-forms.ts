import { Types, type OrderSyntax, type Syntax } from '#lib/expr';
import { seesQuery, starQualifier } from '../queries/lookahead.js';
import { orderings } from '../queries/windows.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier } from '../reading/terms.js';
import { dataType } from './data-types.js';
import type { Operands } from './operands.js';

// The forms of expressions that only other engines run. Lineage needs their operands, and not their meaning.

const OPERATORS = ['^', '&', '|', '- > >', '- >', '< <', '> > >', '> >', 'AT TIME ZONE'];
const CONSTANTS = ['DEFAULT', 'CURRENT_TIME', 'SESSION_USER', '?'];
const LITERAL_PREFIX = /^(DATE|TIME|TIMESTAMP(_[NL]TZ)?|DECIMAL|X)$/;
const TIME_UNIT = /^(YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|(MILLI|MICRO)?SECOND)S?$/;
const TAKES_A_UNIT = /^(DATE_?|TIMESTAMP)(ADD|DIFF)$/;

const CONSTANT: Syntax = { kind: 'literal', type: Types.void, value: null };

/** A value that is computed from these, in a way that Weir does not know. */
export const computedFrom = (...args: Syntax[]): Syntax => ({ kind: 'call', name: '', args });

export const skipForeignOperator = (cursor: Cursor): boolean => cursor.skipForeign(...OPERATORS);

export function foreignOperand(cursor: Cursor, operands: Operands): Syntax | undefined {
  if (seesLoneQuotedName(cursor)) return { kind: 'name', parts: [cursor.next().value], mayBeText: true };
  if (skipConstant(cursor)) return CONSTANT;
  if (cursor.skipForeign('NOT', '!', '~')) return computedFrom(operands.value());
  if (!cursor.skipForeign('ARRAY [', '[')) return undefined;
  const args = cursor.sees(']') ? [] : cursor.list(() => operands.expression());
  cursor.expect(']');
  return { kind: 'call', name: 'array', args };
}

/** Strings that follow one another are one string in Spark, but "a" "b" is a column and its alias elsewhere. */
function seesLoneQuotedName(cursor: Cursor): boolean {
  const next = cursor.peek(1);
  const isContinued = next.key === '.' || (next.kind === 'string' && !cursor.isName(1));
  return cursor.isName() && cursor.peek().kind === 'string' && !isContinued;
}

/** Small whole numbers are left to be read, since GROUP BY and ORDER BY take them for selected columns. */
function skipConstant(cursor: Cursor): boolean {
  const [{ kind, key, value }, next] = [cursor.peek(), cursor.peek(1)];
  if (kind === 'string' && next.key !== '.') while (cursor.peek().kind === 'string') cursor.next();
  else if (kind === 'number' && !/^\d{1,9}$/.test(value)) cursor.next();
  else if (CONSTANTS.includes(key) && next.key !== '(' && next.key !== '.') cursor.next();
  else if (LITERAL_PREFIX.test(key) && next.kind === 'string') cursor.index += 2;
  else if ((key === '-' && next.kind === 'number') || (key === ':' && cursor.isName(1))) cursor.index += 2;
  else return key === 'INTERVAL' && skipInterval(cursor);
  return true;
}

function skipInterval(cursor: Cursor): boolean {
  const isAmount = (ahead: number): boolean => ['string', 'number'].includes(cursor.peek(ahead).kind);
  const isSigned = (ahead: number): boolean =>
    ['-', '+'].includes(cursor.peek(ahead).key) &&
    isAmount(ahead + 1) &&
    (TIME_UNIT.test(cursor.peek(ahead + 2).key) || cursor.peek(ahead + 1).kind === 'string');
  if (!isAmount(1) && !isSigned(1)) return false;
  do cursor.next();
  while (isAmount(0) || isSigned(0) || cursor.sees('TO') || TIME_UNIT.test(cursor.peek().key));
  return true;
}

/** A cast to any type, a path into JSON, or a collation. */
export function skipForeignSuffix(cursor: Cursor): boolean {
  if (cursor.skipForeign(':', 'COLLATE')) identifier(cursor);
  else if (!cursor.skipForeign('::')) return cursor.skipForeign('[ * ]');
  else if (['ARRAY <', 'MAP <', 'STRUCT <'].some((phrase) => cursor.sees(phrase))) dataType(cursor);
  else {
    identifier(cursor, 'a type');
    if (cursor.sees('(')) cursor.skipBrackets();
  }
  return true;
}

/** What stands in the brackets of a call or a tuple, where keywords may separate, name and order the values. */
export function foreignArguments(
  cursor: Cursor,
  operands: Operands,
  name: string,
  argument: () => Syntax,
): { args: Syntax[]; orderBy: OrderSyntax[] } {
  if (!cursor.sees('VALUES') && seesQuery(cursor))
    return { args: [{ kind: 'subquery', query: operands.query() }], orderBy: [] };
  const called = name.toUpperCase();
  const hasUnit = TAKES_A_UNIT.test(called) && TIME_UNIT.test(cursor.peek().key) && hasThreeArguments(cursor);
  if (called === 'EXTRACT' || hasUnit) cursor.index += 2;
  if (called === 'TRIM' && cursor.skipForeign('BOTH', 'LEADING', 'TRAILING')) cursor.skip('FROM');
  const args: Syntax[] = [];
  let orderBy: OrderSyntax[] = [];
  while (!cursor.sees(')')) {
    if (args.length > 0 && !cursor.skipForeign('FROM', 'FOR', 'PLACING')) cursor.expect(',');
    if (cursor.peek(1).key === '=' && cursor.peek(2).key === '>') cursor.index += 3;
    const star = starQualifier(cursor);
    args.push(star ? { kind: 'star', ...star } : argument());
    if (cursor.skip('AS')) cursor.skipUntil(called.endsWith('CAST') ? ')' : ',');
    cursor.skipForeign('IGNORE NULLS', 'RESPECT NULLS');
    if (cursor.skip('ORDER BY')) orderBy = orderings(cursor, operands);
  }
  return { args, orderBy };
}

function hasThreeArguments(cursor: Cursor): boolean {
  const start = cursor.index;
  const { length } = cursor.list(() => cursor.skipUntil(','));
  cursor.index = start;
  return length === 3;
}
