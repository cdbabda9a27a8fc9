import { Types, type DataType, type Field } from '#lib/expr';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { identifier, storedString, wholeNumber } from '../reading/terms.js';

const PRIMITIVES: Choices<DataType> = {
  BOOLEAN: Types.boolean,
  TINYINT: Types.byte,
  SMALLINT: Types.short,
  INT: Types.integer,
  BIGINT: Types.long,
  FLOAT: Types.float,
  DOUBLE: Types.double,
  STRING: Types.string,
  BINARY: Types.binary,
  DATE: Types.date,
  TIMESTAMP: Types.timestamp,
  TIMESTAMP_NTZ: Types.timestampNtz,
  VARIANT: Types.variant,
};

const SYNONYMS: Choices<DataType> = {
  BYTE: Types.byte,
  SHORT: Types.short,
  INTEGER: Types.integer,
  LONG: Types.long,
  REAL: Types.float,
  TIMESTAMP_LTZ: Types.timestamp,
};

export function dataType(cursor: Cursor): DataType {
  return cursor.nested(() => {
    const synonym = Object.keys(SYNONYMS).find((word) => cursor.skip(word));
    const primitive = synonym ? SYNONYMS[synonym] : cursor.choose(PRIMITIVES);
    if (primitive) return primitive;
    if (cursor.accept('DECIMAL') || cursor.skip('NUMERIC') || cursor.skip('DEC')) return decimal(cursor);
    if (cursor.skip('VARCHAR') || cursor.skip('CHAR')) {
      // As in Spark's CAST, the length has no effect.
      if (cursor.sees('(')) cursor.parenthesized(() => wholeNumber(cursor));
      return Types.string;
    }
    const rest = cursor.choose({ 'ARRAY <': array, 'MAP <': map, 'STRUCT <': struct }) ?? cursor.fail();
    const type = rest(cursor);
    cursor.expect('>');
    return type;
  });
}

function decimal(cursor: Cursor): DataType {
  const { position } = cursor;
  const sizes = cursor.sees('(') ? cursor.parenthesized(() => cursor.list(() => wholeNumber(cursor))) : [];
  const [precision = 10, scale = 0] = sizes;
  if (sizes.length > 2 || precision < 1 || precision > 38 || scale > precision) {
    throw cursor.error(
      'INVALID_ARGUMENT',
      'DECIMAL takes a precision from 1 to 38 and a scale no greater than that',
      undefined,
      position,
    );
  }
  return { kind: 'decimal', precision, scale };
}

function array(cursor: Cursor): DataType {
  return { kind: 'array', element: dataType(cursor), containsNull: true };
}

function map(cursor: Cursor): DataType {
  const key = dataType(cursor);
  cursor.expect(',');
  return { kind: 'map', key, value: dataType(cursor), valueContainsNull: true };
}

function struct(cursor: Cursor): DataType {
  return { kind: 'struct', fields: fields(cursor) };
}

/** Clauses that only some statements allow on a column. Each keeps what it reads. */
export type ColumnClauses = (name: string) => Record<string, Choices<() => unknown>>;

/** The columns of a table, or the fields of a struct. `other` reads an entry if it is neither. */
export function fields(cursor: Cursor, more?: ColumnClauses, other?: () => boolean): Field[] {
  const seen = new Set<string>();
  const entries = cursor.list((): Field[] => {
    if (other?.()) return [];
    const { position } = cursor;
    const name = identifier(cursor, 'the name of a column');
    if (seen.has(name.toLowerCase()))
      throw cursor.error('INVALID_ARGUMENT', `The column ${name} is named twice`, undefined, position);
    seen.add(name.toLowerCase());
    cursor.skip(':');
    return [fieldNamed(cursor, name, more)];
  });
  return entries.flat();
}

/** What follows the name of a column. */
export function fieldNamed(cursor: Cursor, name: string, more?: ColumnClauses): Field {
  const type = dataType(cursor);
  const { required, comment } = clauses(cursor, {
    required: { 'NOT NULL': () => true },
    comment: { COMMENT: storedString },
    ...more?.(name),
  });
  return { name, type, nullable: !required, ...(comment !== undefined && { metadata: { comment } }) };
}
