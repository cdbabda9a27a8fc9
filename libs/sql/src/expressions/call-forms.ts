import type { Syntax } from '#lib/expr';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dataType } from './data-types.js';

/** The rules of the expression grammar that the forms in this folder call back into. */
export interface Operands {
  expression(): Syntax;
  /** An expression without comparisons or logic. */
  value(): Syntax;
}

const AGGREGATES = new Set(
  'ANY_VALUE APPROX_COUNT_DISTINCT ARRAY_AGG AVG COLLECT_LIST COLLECT_SET COUNT COUNT_IF FIRST LAST MAX MEAN MEDIAN MIN STDDEV SUM VARIANCE'.split(
    ' ',
  ),
);

export const USE_AN_ENGINE =
  'Weir is not a query engine: read the rows into Spark, Trino or DuckDB for that.';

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
  if (AGGREGATES.has(key))
    throw cursor.error(
      'NOT_SUPPORTED',
      'The only aggregate is count(*), alone in the select list',
      USE_AN_ENGINE,
    );
  cursor.next();
  const result = cursor.parenthesized((): Syntax => {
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
    if (key === 'POSITION') {
      const part = operands.value();
      if (!cursor.accept(',')) cursor.expect('IN');
      return { kind: 'call', name: 'locate', args: [part, operands.value()], position };
    }
    const args = cursor.sees(')') ? [] : cursor.list(() => operands.expression());
    if ((key === 'SUBSTRING' || key === 'SUBSTR') && args.length === 1 && cursor.skip('FROM')) {
      args.push(operands.expression());
      if (cursor.skip('FOR')) args.push(operands.expression());
    }
    return { kind: 'call', name, args, position };
  });
  if (cursor.sees('OVER ('))
    throw cursor.error('NOT_SUPPORTED', 'Window functions are not supported', USE_AN_ENGINE);
  return result;
}
