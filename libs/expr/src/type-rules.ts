import type { DataType, Field, PrimitiveKind } from './data-type.js';
import { formatName } from './names.js';

const primitive = (kind: PrimitiveKind): DataType => Object.freeze({ kind });

export const Types = Object.freeze({
  boolean: primitive('boolean'),
  byte: primitive('byte'),
  short: primitive('short'),
  integer: primitive('integer'),
  long: primitive('long'),
  float: primitive('float'),
  double: primitive('double'),
  string: primitive('string'),
  binary: primitive('binary'),
  date: primitive('date'),
  timestamp: primitive('timestamp'),
  timestampNtz: primitive('timestamp_ntz'),
  variant: primitive('variant'),
  void: primitive('void'),
});

export type DecimalType = DataType & { readonly kind: 'decimal' };

export const MAX_PRECISION = 38;

export function decimalType(precision: number, scale: number): DecimalType {
  return Object.freeze({ kind: 'decimal', precision, scale });
}

const SQL_NAMES: Partial<Record<PrimitiveKind, string>> = {
  byte: 'TINYINT',
  short: 'SMALLINT',
  integer: 'INT',
  long: 'BIGINT',
};

/** The type in Spark's DDL. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'array':
      return `ARRAY<${typeName(type.element)}>`;
    case 'map':
      return `MAP<${typeName(type.key)}, ${typeName(type.value)}>`;
    case 'struct':
      return `STRUCT<${type.fields.map((f) => `${formatName([f.name])}: ${typeName(f.type)}`).join(', ')}>`;
    default:
      return SQL_NAMES[type.kind] ?? type.kind.toUpperCase();
  }
}

/** Ignores nullability, metadata, physical names and the case of field names. */
export function sameType(a: DataType, b: DataType): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case 'decimal':
      return b.kind === 'decimal' && a.precision === b.precision && a.scale === b.scale;
    case 'array':
      return b.kind === 'array' && sameType(a.element, b.element);
    case 'map':
      return b.kind === 'map' && sameType(a.key, b.key) && sameType(a.value, b.value);
    case 'struct':
      return (
        b.kind === 'struct' &&
        a.fields.length === b.fields.length &&
        a.fields.every((field, i) => sameField(field, b.fields[i]!))
      );
    default:
      return a.kind === b.kind;
  }
}

function sameField(a: Field, b: Field): boolean {
  return a.name.toLowerCase() === b.name.toLowerCase() && sameType(a.type, b.type);
}

/** The field that a path names, through structs and in any case. */
export function fieldAt(fields: readonly Field[], path: readonly string[]): Field | undefined {
  let field: Field | undefined;
  let level = fields;
  for (const name of path) {
    const folded = name.toLowerCase();
    field = level.find((f) => f.name === name) ?? level.find((f) => f.name.toLowerCase() === folded);
    if (!field) return undefined;
    level = field.type.kind === 'struct' ? field.type.fields : [];
  }
  return field;
}

const INTEGER_SIZES: Partial<Record<DataType['kind'], { limit: bigint; digits: number }>> = {
  byte: { limit: 2n ** 7n, digits: 3 },
  short: { limit: 2n ** 15n, digits: 5 },
  integer: { limit: 2n ** 31n, digits: 10 },
  long: { limit: 2n ** 63n, digits: 20 },
};

export const isIntegral = (type: DataType): boolean => INTEGER_SIZES[type.kind] !== undefined;
export const isExact = (type: DataType): boolean => isIntegral(type) || type.kind === 'decimal';
export const isFloating = (type: DataType): boolean => type.kind === 'float' || type.kind === 'double';
export const isNumeric = (type: DataType): boolean => isExact(type) || isFloating(type);
export const isInstant = (type: DataType): boolean =>
  type.kind === 'timestamp' || type.kind === 'timestamp_ntz';
export const isTemporal = (type: DataType): boolean => type.kind === 'date' || isInstant(type);
export const isScalar = (type: DataType): boolean =>
  !['array', 'map', 'struct', 'variant'].includes(type.kind);
export const scaleOf = (type: DataType): number => (type.kind === 'decimal' ? type.scale : 0);

/** The decimal type that Spark uses for an exact type. */
export function asDecimal(type: DataType): DecimalType {
  return type.kind === 'decimal' ? type : decimalType(INTEGER_SIZES[type.kind]?.digits ?? 1, 0);
}

/** The least and the greatest unscaled value of an exact type. */
export function rangeOf(type: DataType): readonly [bigint, bigint] {
  const size = INTEGER_SIZES[type.kind];
  if (size) return [-size.limit, size.limit - 1n];
  const greatest = 10n ** BigInt(asDecimal(type).precision) - 1n;
  return [-greatest, greatest];
}
