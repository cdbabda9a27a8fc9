import { hasCode } from '#lib/errors';
import { assertShallow } from '#lib/expr';
import type { Operands } from '../expressions/operands.js';
import { Cursor } from '../reading/cursor.js';
import { dottedName, string, wholeNumber } from '../reading/terms.js';
import type { Name, PointInTime, SelectSource } from '../statement.js';

export function tableSource(cursor: Cursor, operands: Operands): SelectSource {
  const source = namedSource(cursor, operands);
  cursor.tableNames.push(source.name);
  if (cursor.skipForeign('TABLESAMPLE')) cursor.skipBrackets();
  return source;
}

/** Functions that name a table, and do not compute rows. */
export const seesTableFunction = (cursor: Cursor): boolean =>
  cursor.sees('TABLE_CHANGES (') ||
  (cursor.foreign && cursor.sees('DELTA_SCAN (') && cursor.peek(2).kind === 'string');

function namedSource(cursor: Cursor, operands: Operands): SelectSource {
  if (cursor.sees('TABLE_CHANGES (') && cursor.next())
    return cursor.parenthesized(() => changes(cursor, operands));
  if (seesTableFunction(cursor) && cursor.next()) {
    const path = cursor.peek(1).value;
    cursor.skipBrackets();
    return { kind: 'table', name: ['delta', path] };
  }
  const name = dottedName(cursor, 'the name of a table');
  const point = cursor.skipForeign('@') ? versionAfterAt(cursor) : asOf(cursor, operands);
  return { kind: 'table', name, ...(point && { asOf: point }) };
}

/** `t@v7`. Anything else there is a time. */
function versionAfterAt(cursor: Cursor): PointInTime | undefined {
  const digits = /^v(\d{1,15})$/i.exec(cursor.next().value)?.[1];
  return digits === undefined ? undefined : { version: Number(digits) };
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
  const text = string(cursor);
  try {
    const inner = new Cursor(text);
    const name = dottedName(inner);
    return inner.peek().kind === 'end' ? name : inner.fail();
  } catch (error) {
    if (!hasCode(error, 'SYNTAX_ERROR')) throw error;
    if (cursor.foreign) return ['delta', text];
    throw cursor.error(
      'SYNTAX_ERROR',
      'This string is not the name of a table',
      "Write it as 'catalog.schema.table'.",
      position,
    );
  }
}
