import { didYouMean, WeirError } from '#lib/errors';
import { type DataType, formatName, parseScalar, typeName, type Value } from '#lib/expr';
import { type Column, indexOfColumn } from '../engine/layer.js';
import { fieldsOf } from '../engine/sql-text.js';

const MAX_PRECISION = 38;

interface Place {
  readonly row: number;
  readonly path: readonly string[];
}

/** The inverse of `toObjects`. It also takes a Date for a time, and an object for a map. `row` counts from 1. */
export function valuesOfObject(columns: readonly Column[], object: unknown, row: number): Value[] {
  if (!isRecord(object)) throw new WeirError('INVALID_ARGUMENT', `Row ${row} is not a plain object`);
  return structOf(columns, object, { row, path: [] });
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

function structOf(columns: readonly Column[], object: Record<string, unknown>, place: Place): Value[] {
  const values: (Value | undefined)[] = [];
  for (const [key, given] of Object.entries(object)) {
    const index = indexOfColumn(columns, key);
    const inner = { row: place.row, path: [...place.path, key] };
    if (index < 0) {
      const suggestion = didYouMean(
        key,
        columns.map(({ name }) => name),
      );
      const problem = `Row ${place.row} has ${formatName(inner.path)}, which the table does not have`;
      throw new WeirError('UNKNOWN_COLUMN', problem, { suggestion });
    }
    if (values[index] !== undefined) {
      throw new WeirError('INVALID_ARGUMENT', `Row ${place.row} has ${formatName(inner.path)} twice`);
    }
    values[index] = valueOf(columns[index]!.type, given, inner);
  }
  return columns.map((_, index) => values[index] ?? null);
}

function valueOf(type: DataType, given: unknown, place: Place): Value {
  const value = given === null || given === undefined ? null : converted(type, given, place);
  if (value !== undefined) return value;
  const problem = `The value of ${formatName(place.path)} in row ${place.row} does not fit ${typeName(type)}`;
  throw new WeirError('TYPE_MISMATCH', problem);
}

function converted(type: DataType, given: NonNullable<unknown>, place: Place): Value | undefined {
  switch (type.kind) {
    case 'boolean':
      return typeof given === 'boolean' ? given : undefined;
    case 'string':
      return typeof given === 'string' ? given : undefined;
    case 'binary':
      return given instanceof Uint8Array ? given : undefined;
    case 'double':
      return typeof given === 'number' ? given : undefined;
    case 'float':
      if (typeof given !== 'number') return undefined;
      return Number.isFinite(Math.fround(given)) === Number.isFinite(given) ? Math.fround(given) : undefined;
    case 'decimal':
      return ['string', 'number', 'bigint'].includes(typeof given)
        ? exactDecimal(type, String(given))
        : undefined;
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      if (given instanceof Date)
        return Number.isNaN(given.getTime()) ? undefined : parseScalar(type, given.toISOString());
      return typeof given === 'string' ? parseScalar(type, given) : undefined;
    case 'array':
      return Array.isArray(given)
        ? Array.from(given, (item) => valueOf(type.element, item, place))
        : undefined;
    case 'map':
      return mapOf(type, given, place);
    case 'struct':
    case 'variant':
      return isRecord(given) ? structOf(fieldsOf(type), given, place) : undefined;
    default:
      return typeof given === 'bigint' || Number.isSafeInteger(given)
        ? parseScalar(type, String(given))
        : undefined;
  }
}

/** Undefined where digits would be rounded away. */
function exactDecimal(type: DataType & { kind: 'decimal' }, text: string): bigint | undefined {
  const spare = MAX_PRECISION - type.precision;
  const value = parseScalar(type, text);
  const finer = parseScalar({ kind: 'decimal', precision: MAX_PRECISION, scale: type.scale + spare }, text);
  const decimals = /\.(\d*?)0*$/.exec(text)?.[1]?.length ?? 0;
  const isExact =
    typeof value === 'bigint' && finer === value * 10n ** BigInt(spare) && decimals <= type.scale;
  return isExact ? value : undefined;
}

function mapOf(type: DataType & { kind: 'map' }, given: unknown, place: Place): Value | undefined {
  const entries = given instanceof Map ? [...given] : isRecord(given) ? Object.entries(given) : undefined;
  if (!entries || entries.some(([key]) => key === null || key === undefined)) return undefined;
  return entries.map(([key, item]) => [valueOf(type.key, key, place), valueOf(type.value, item, place)]);
}
