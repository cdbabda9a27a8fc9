import { WeirError } from '#lib/errors';
import { type DataType, type Field, formatName, Types } from '#lib/expr';
import type { StoredField, StoredType } from '../../read/stored-type.js';

const SCALARS: Readonly<Record<string, DataType>> = {
  BOOLEAN: Types.boolean,
  TINYINT: Types.byte,
  SMALLINT: Types.short,
  INTEGER: Types.integer,
  BIGINT: Types.long,
  UTINYINT: Types.short,
  USMALLINT: Types.integer,
  UINTEGER: Types.long,
  UBIGINT: { kind: 'decimal', precision: 20, scale: 0 },
  FLOAT: Types.float,
  DOUBLE: Types.double,
  VARCHAR: Types.string,
  JSON: Types.string,
  UUID: Types.string,
  BLOB: Types.binary,
  DATE: Types.date,
  'TIMESTAMP WITH TIME ZONE': Types.timestamp,
};

/** The Delta types of a file's columns. `hasInt96` says that its times are Spark's old instants, which name no zone. */
export function fieldsOfLayout(layout: readonly StoredField[], hasInt96: boolean): Field[] {
  const fieldsOf = (stored: readonly StoredField[], path: readonly string[]): Field[] =>
    stored.map(({ name, type }) => ({ name, type: typeOf(type, [...path, name]), nullable: true }));

  function typeOf(type: StoredType, path: readonly string[]): DataType {
    if (type.kind === 'struct') return { kind: 'struct', fields: fieldsOf(type.fields, path) };
    if (type.kind === 'array')
      return { kind: 'array', element: typeOf(type.element, path), containsNull: true };
    if (type.kind === 'map') {
      return {
        kind: 'map',
        key: typeOf(type.key, path),
        value: typeOf(type.value, path),
        valueContainsNull: true,
      };
    }
    const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(type.name) ?? [];
    if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
    if (Object.hasOwn(SCALARS, type.name)) return SCALARS[type.name]!;
    if (/^"?(SQL)?NULL"?$/.test(type.name)) return Types.void;
    if (type.name.startsWith('TIMESTAMP')) {
      return hasInt96 || /TZ|ZONE/.test(type.name) ? Types.timestamp : Types.timestampNtz;
    }
    throw new WeirError(
      'TYPE_MISMATCH',
      `The column ${formatName(path)} is ${type.name}, which Delta has no type for`,
    );
  }
  return fieldsOf(layout, []);
}
