import type { SchemaElement } from 'hyparquet';
import type { Column } from './parquet/column.js';
import { recordReader, type ValueReader } from './parquet/records.js';
import type { RowGroup } from './parquet/row-groups.js';
import type { SchemaNode } from './parquet/schema-tree.js';

const MICROS_PER_DAY = 86_400_000_000n;
const JULIAN_DAY_OF_1970 = 2_440_588n;

/** Reads `stats_parsed` as the JSON text that a commit would hold. Rows rise, as for `recordReader`. */
export function structStatisticsReader(
  group: RowGroup,
  node: SchemaNode,
): (row: number) => string | undefined {
  const read = recordReader(group, node, jsonValues);
  return (row) => toJson(read(row));
}

/** Leaves are JSON text already, so that every digit survives. */
function toJson(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const members = Object.entries(value).flatMap(([name, member]) => {
    const json = toJson(member);
    return json === undefined ? [] : `${JSON.stringify(name)}:${json}`;
  });
  return members.length > 0 ? `{${members.join(',')}}` : undefined;
}

const jsonValues: ValueReader = (column) => {
  const { type, converted_type: converted, logical_type: logical, scale = 0 } = column.leaf.element;
  const kind = logical?.type ?? converted;
  const unit = timeUnit(column.leaf.element);
  if (kind === 'DECIMAL') {
    return (value) =>
      decimalJson(integerOf(column, value), logical?.type === 'DECIMAL' ? logical.scale : scale);
  }
  if (kind === 'DATE') return (value) => dateJson(column.integerAt(value));
  if (unit) {
    const zone = logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC ? '' : 'Z';
    return (value) => timestampJson((integerOf(column, value) * unit) / 1000n, zone);
  }
  switch (type) {
    case 'BOOLEAN':
      return (value) => String(column.bytesAt(value)[0] === 1);
    case 'INT32':
    case 'INT64':
      return (value) => String(integerOf(column, value));
    case 'INT96':
      return (value) => timestampJson(int96Micros(column.bytesAt(value)), 'Z');
    case 'FLOAT':
      return (value) => floatJson(column.bytesAt(value).readFloatLE());
    case 'DOUBLE':
      return (value) => floatJson(column.bytesAt(value).readDoubleLE());
    default:
      return kind === 'STRING' || kind === 'UTF8'
        ? (value) => JSON.stringify(column.textAt(value))
        : () => null;
  }
};

/** In nanoseconds. */
function timeUnit({ logical_type: logical, converted_type: converted }: SchemaElement): bigint | undefined {
  const name = logical?.type === 'TIMESTAMP' ? `TIMESTAMP_${logical.unit}` : converted;
  if (name === 'TIMESTAMP_MILLIS') return 1_000_000n;
  if (name === 'TIMESTAMP_MICROS') return 1000n;
  return name === 'TIMESTAMP_NANOS' ? 1n : undefined;
}

function integerOf(column: Column, value: number): bigint {
  const bytes = column.bytesAt(value);
  if (column.leaf.element.type === 'INT32') return BigInt(bytes.readInt32LE());
  if (column.leaf.element.type === 'INT64') return bytes.readBigInt64LE();
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
}

function int96Micros(bytes: Buffer): bigint {
  return (
    (BigInt(bytes.readInt32LE(8)) - JULIAN_DAY_OF_1970) * MICROS_PER_DAY + bytes.readBigInt64LE() / 1000n
  );
}

function decimalJson(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const text = scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
  return unscaled < 0n ? `-${text}` : text;
}

function floatJson(value: number): string {
  return Number.isFinite(value) ? String(value) : `"${value}"`;
}

function isoText(millis: number): string | undefined {
  const date = new Date(millis);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

function dateJson(days: number): string | undefined {
  const text = isoText(days * 86_400_000);
  return text && `"${text.slice(0, text.indexOf('T'))}"`;
}

function timestampJson(micros: bigint, zone: string): string | undefined {
  const extra = ((micros % 1000n) + 1000n) % 1000n;
  const text = isoText(Number((micros - extra) / 1000n));
  return text && `"${text.slice(0, -1)}${extra === 0n ? '' : String(extra).padStart(3, '0')}${zone}"`;
}
