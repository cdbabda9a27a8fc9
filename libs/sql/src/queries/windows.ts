import type { Frame, FrameBound, OrderSyntax, Syntax, WindowSyntax } from '#lib/expr';
import type { Operands } from '../expressions/operands.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier } from '../reading/terms.js';

const SIDES = { PRECEDING: 'preceding', FOLLOWING: 'following' } as const;

export function orderings(cursor: Cursor, operands: Operands): OrderSyntax[] {
  return cursor.list(() => {
    const expression = operands.expression();
    const descending = cursor.choose({ ASC: false, DESC: true }) ?? false;
    const nullsFirst = cursor.choose({ 'NULLS FIRST': true, 'NULLS LAST': false }) ?? !descending;
    return { expression, descending, nullsFirst };
  });
}

/** What follows OVER, or AS in the WINDOW clause. */
export function windowOf(cursor: Cursor, operands: Operands): WindowSyntax {
  if (!cursor.sees('(')) return { base: identifier(cursor, 'a window'), partitionBy: [], orderBy: [] };
  return cursor.parenthesized(() => {
    const isNamed =
      cursor.isName() && cursor.peek(1).key !== 'BY' && !cursor.sees('ROWS') && !cursor.sees('RANGE');
    const base = isNamed ? identifier(cursor) : undefined;
    const isPartitioned = cursor.accept('PARTITION BY') || cursor.skip('DISTRIBUTE BY');
    const partitionBy = isPartitioned ? cursor.list(() => operands.expression()) : [];
    const orderBy = cursor.accept('ORDER BY') || cursor.skip('SORT BY') ? orderings(cursor, operands) : [];
    // Engines differ in their frames, which name no column.
    if (cursor.foreign) cursor.skipUntil(')');
    return { base, partitionBy, orderBy, frame: frame(cursor, operands) };
  });
}

function frame(cursor: Cursor, operands: Operands): Frame<Syntax> | undefined {
  const unit = cursor.choose({ ROWS: 'rows', RANGE: 'range' } as const);
  if (!unit) return undefined;
  const bound = (): FrameBound<Syntax> => {
    if (cursor.accept('CURRENT ROW')) return { side: 'current' };
    const offset = cursor.accept('UNBOUNDED') ? undefined : operands.value();
    return { offset, side: cursor.choose(SIDES) ?? cursor.fail() };
  };
  if (!cursor.accept('BETWEEN')) return { unit, start: bound(), end: { side: 'current' } };
  const start = bound();
  cursor.expect('AND');
  return { unit, start, end: bound() };
}
