import { hasCode } from '#lib/errors';
import { assertShallow } from '#lib/expr';
import type { Operands } from '../expressions/operands.js';
import { Cursor } from '../reading/cursor.js';
import { dottedName, string, wholeNumber } from '../reading/terms.js';
import type { Name, PointInTime, SelectSource } from '../statement.js';

export function tableSource(cursor: Cursor, operands: Operands): SelectSource {
  if (cursor.sees('TABLE_CHANGES (') && cursor.next())
    return cursor.parenthesized(() => changes(cursor, operands));
  const name = dottedName(cursor, 'the name of a table');
  const point = asOf(cursor, operands);
  return { kind: 'table', name, ...(point && { asOf: point }) };
}

export function asOf(cursor: Cursor, operands: Operands): PointInTime | undefined {
  const version = (): PointInTime => ({ version: wholeNumber(cursor, 'a version number') });
  const timestamp = (): PointInTime => timeOf(operands);
  // VERSION alone is an alias, so only the whole phrase is looked for.
  const found = Object.entries({
    VERSION: version,
    SYSTEM_VERSION: version,
    TIMESTAMP: timestamp,
    SYSTEM_TIME: timestamp,
  }).find(
    ([word]) => cursor.skip(`FOR ${word} AS OF`) || (cursor.sees(word) && cursor.accept(`${word} AS OF`)),
  );
  return found?.[1]();
}

function timeOf(operands: Operands): PointInTime {
  const timestamp = operands.expression();
  assertShallow(timestamp);
  return { timestamp };
}

function changes(cursor: Cursor, operands: Operands): SelectSource {
  const name =
    cursor.peek().kind === 'string' ? nameInString(cursor) : dottedName(cursor, 'the name of a table');
  const point = (): PointInTime =>
    cursor.peek().kind === 'number' || cursor.sees('-')
      ? { version: wholeNumber(cursor, 'a version number') }
      : timeOf(operands);
  cursor.expect(',');
  return { kind: 'changes', name, from: point(), ...(cursor.accept(',') && { to: point() }) };
}

function nameInString(cursor: Cursor): Name {
  const { position } = cursor;
  try {
    const inner = new Cursor(string(cursor));
    const name = dottedName(inner);
    return inner.peek().kind === 'end' ? name : inner.fail();
  } catch (error) {
    if (!hasCode(error, 'SYNTAX_ERROR')) throw error;
    throw cursor.error(
      'SYNTAX_ERROR',
      'This string is not the name of a table',
      "Write it as 'catalog.schema.table'.",
      position,
    );
  }
}
