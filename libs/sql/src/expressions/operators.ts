import {
  assertShallow,
  expressionsIn,
  Types,
  type ArithmeticOperator,
  type ComparisonOperator,
  type QuerySyntax,
  type Syntax,
} from '#lib/expr';
import { seesQuery } from '../queries/lookahead.js';
import { queryOf } from '../queries/query.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { string } from '../reading/terms.js';
import type { WrittenExpression } from '../statement.js';
import { computedFrom, skipForeignOperator } from './foreign-forms.js';
import { written, type Operands } from './operands.js';
import { primary } from './primary.js';

const COMPARISONS: Choices<ComparisonOperator> = {
  '=': '=',
  '==': '=',
  '<>': '<>',
  '!=': '<>',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
  '<=>': '<=>',
};
const TESTS = ['IN', 'BETWEEN', 'LIKE', 'ILIKE', 'RLIKE', 'REGEXP'];
const AFTER_TEST = new Set([...Object.keys(COMPARISONS), ...'+ - * / % || & | ^ ESCAPE'.split(' ')]);

export function expression(cursor: Cursor): Syntax {
  const syntax = new Operators(cursor).expression();
  if (!cursor.foreign) assertShallow(syntax);
  return syntax;
}

export function writtenExpression(cursor: Cursor): WrittenExpression {
  return written(cursor, () => expression(cursor));
}

export const operandsAt = (cursor: Cursor): Operands => new Operators(cursor);

export function query(cursor: Cursor): QuerySyntax {
  const syntax = operandsAt(cursor).query();
  if (!cursor.foreign) expressionsIn(syntax).forEach(assertShallow);
  return syntax;
}

/** Spark's precedence, from the loosest operator to the tightest. */
class Operators implements Operands {
  constructor(private readonly cursor: Cursor) {}

  expression(): Syntax {
    return this.cursor.nested(() => this.chain('or', () => this.chain('and', () => this.negation())));
  }

  value(): Syntax {
    return this.cursor.nested(() => this.sum());
  }

  query(): QuerySyntax {
    return queryOf(this.cursor, this);
  }

  private chain(kind: 'and' | 'or', operand: () => Syntax): Syntax {
    const { position } = this.cursor;
    const operands = this.cursor.list(operand, kind.toUpperCase());
    return operands.length === 1 ? operands[0]! : { kind, operands, position };
  }

  private negation(): Syntax {
    const { cursor } = this;
    const { position } = cursor;
    if (!cursor.skip('NOT') && !cursor.skip('!')) return this.predicate();
    return { kind: 'not', operand: cursor.nested(() => this.negation()), position };
  }

  private predicate(): Syntax {
    const { cursor } = this;
    let left = this.tested(this.comparison());
    // In other dialects the outcome of a test can be an operand, as in `a IS NULL = b`.
    for (let before = -1; cursor.foreign && before < cursor.index;) {
      before = cursor.index;
      const goesOn = AFTER_TEST.has(cursor.peek().key) && cursor.next();
      left = this.tested(goesOn ? computedFrom(left, this.comparison()) : left);
    }
    return left;
  }

  private tested(operand: Syntax): Syntax {
    const { cursor } = this;
    const { position } = cursor;
    const isTest = cursor.skip('IS');
    if (!isTest && !TESTS.includes(cursor.peek(cursor.sees('NOT') ? 1 : 0).key)) return operand;
    const negated = cursor.skip('NOT');
    const distinct = isTest && cursor.accept('DISTINCT FROM');
    const test: Syntax = distinct
      ? { kind: 'compare', operator: '<=>', left: operand, right: this.sum(), position }
      : { ...(isTest ? this.truthTest(operand) : this.test(operand)), position };
    return negated === distinct ? test : { kind: 'not', operand: test, position };
  }

  private truthTest(operand: Syntax): Syntax {
    if (this.cursor.accept('NULL') || this.cursor.skip('UNKNOWN')) return { kind: 'isNull', operand };
    const value = this.cursor.choose({ TRUE: true, FALSE: false }) ?? this.cursor.fail();
    return {
      kind: 'compare',
      operator: '<=>',
      left: operand,
      right: { kind: 'literal', type: Types.boolean, value },
    };
  }

  private test(operand: Syntax): Syntax {
    const { cursor } = this;
    const { key } = cursor.next();
    if (key === 'IN' && cursor.foreign && !(cursor.sees('(') && seesQuery(cursor, 1)))
      return computedFrom(operand, this.sum());
    if (key === 'IN') {
      return cursor.parenthesized(() =>
        seesQuery(cursor)
          ? { kind: 'inSubquery', operand, query: this.query() }
          : { kind: 'in', operand, list: cursor.list(() => this.expression()) },
      );
    }
    const right = this.sum();
    if (key === 'RLIKE' || key === 'REGEXP') return { kind: 'call', name: 'rlike', args: [operand, right] };
    if (key === 'BETWEEN') {
      cursor.expect('AND');
      return { kind: 'between', operand, low: right, high: this.sum() };
    }
    const escape = !cursor.foreign && cursor.skip('ESCAPE') ? string(cursor) : undefined;
    if (escape !== undefined && !/^.$/su.test(escape))
      throw cursor.error('SYNTAX_ERROR', 'ESCAPE takes exactly one character');
    return { kind: 'like', operand, pattern: right, ignoreCase: key === 'ILIKE', ...(escape && { escape }) };
  }

  private comparison(): Syntax {
    const { cursor } = this;
    let left = this.sum();
    while (COMPARISONS[cursor.peek().key]) {
      const { position } = cursor;
      const operator = COMPARISONS[cursor.next().key]!;
      left = { kind: 'compare', operator, left, right: this.sum(), position };
    }
    return left;
  }

  private sum(): Syntax {
    const { cursor } = this;
    let left = this.product();
    for (;;) {
      const { position } = cursor;
      if (skipForeignOperator(cursor)) left = computedFrom(left, this.product());
      else if (cursor.skip('||'))
        left = {
          kind: 'call',
          name: 'concat',
          args: [left, ...cursor.list(() => this.product(), '||')],
          position,
        };
      else if (cursor.sees('+') || cursor.sees('-')) {
        left = {
          kind: 'arithmetic',
          operator: cursor.next().key as ArithmeticOperator,
          left,
          right: this.product(),
          position,
        };
      } else return left;
    }
  }

  private product(): Syntax {
    const { cursor } = this;
    let left = this.signed();
    while (['*', '/', '%', 'DIV'].includes(cursor.peek().key)) {
      const { position } = cursor;
      const operator = cursor.next().key as ArithmeticOperator | 'DIV';
      const right = this.signed();
      left =
        operator === 'DIV'
          ? { kind: 'call', name: 'div', args: [left, right], position }
          : { kind: 'arithmetic', operator, left, right, position };
    }
    return left;
  }

  private signed(): Syntax {
    const { cursor } = this;
    const { position } = cursor;
    if (cursor.skip('+')) return cursor.nested(() => this.signed());
    if (cursor.peek(1).kind === 'number' || !cursor.skip('-')) return primary(cursor, this);
    const operand = cursor.nested(() => this.signed());
    if (operand.kind !== 'interval') return { kind: 'negate', operand, position };
    return { ...operand, months: -operand.months, microseconds: -operand.microseconds };
  }
}
