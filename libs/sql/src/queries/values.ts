import type { ValuesSyntax } from '#lib/expr';
import type { Operands } from '../expressions/operands.js';
import type { Cursor } from '../reading/cursor.js';

/** What follows the word VALUES. A row of one value needs no brackets. */
export function valuesBody(cursor: Cursor, operands: Operands): ValuesSyntax {
  let width: number | undefined;
  const rows = cursor.list(() => {
    const { position } = cursor;
    const syntax = operands.expression();
    const row = syntax.kind === 'tuple' ? syntax.operands : [syntax];
    if (row.length === (width ??= row.length)) return row;
    const problem = `This row has ${row.length} values, and the first has ${width}`;
    throw cursor.error('INVALID_ARGUMENT', problem, undefined, position);
  });
  return { kind: 'values', rows };
}
