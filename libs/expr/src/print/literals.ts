import type { DataType, Scalar } from '../data-type.js';
import { isIntegral, isTemporal } from '../type-rules.js';
import { dayOf, inCalendar } from '../values/calendar.js';
import { formatScalar } from '../values/format.js';
import { quoteText, type Dialect } from './quoting.js';
import { printType } from './type-names.js';

const SPARK_SUFFIXES: Partial<Record<DataType['kind'], string>> = {
  byte: 'Y',
  short: 'S',
  integer: '',
  long: 'L',
};

/** A constant that has exactly this type in the dialect. */
export function printLiteral(type: DataType, value: Scalar, dialect: Dialect): string {
  if (value === null) return type.kind === 'void' ? 'NULL' : `CAST(NULL AS ${printType(type, dialect)})`;
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  if (typeof value === 'string') return quoteText(value, dialect);
  if (value instanceof Uint8Array) {
    const hex = Buffer.from(value).toString('hex');
    return dialect === 'duckdb' ? `from_hex('${hex}')` : `X'${hex}'`;
  }
  if (typeof value === 'bigint' && isTemporal(type)) return printTemporal(type, value, dialect);
  const text = formatScalar(type, value);
  if (dialect === 'spark' && isIntegral(type)) {
    return value < 0 ? `(${text}${SPARK_SUFFIXES[type.kind]})` : text + SPARK_SUFFIXES[type.kind];
  }
  if (dialect === 'trino' && type.kind === 'integer' && value >= 0) return text;
  return `CAST(${isIntegral(type) ? text : `'${text}'`} AS ${printType(type, dialect)})`;
}

function printTemporal(type: DataType, value: bigint, dialect: Dialect): string {
  const isDate = type.kind === 'date';
  if (dialect === 'duckdb' && inCalendar(isDate ? value : dayOf(value)) === null) {
    if (isDate) return `TRY(DATE '1970-01-01' + CAST(${value} AS INTEGER))`;
    return `TRY(make_${type.kind === 'timestamp' ? 'timestamptz' : 'timestamp'}(CAST(${value} AS BIGINT)))`;
  }
  const text = formatScalar(type, value);
  if (isDate) return `DATE '${text}'`;
  const micros = text.includes('.')
    ? text.replace(/\.\d+/, (digits) => digits.padEnd(7, '0'))
    : `${text}.000000`;
  if (type.kind === 'timestamp_ntz') {
    if (dialect === 'spark') return `TIMESTAMP_NTZ '${text}'`;
    return `TIMESTAMP '${dialect === 'trino' ? micros : text}'`;
  }
  return {
    duckdb: `TIMESTAMPTZ '${text}+00'`,
    spark: `TIMESTAMP '${text}Z'`,
    trino: `TIMESTAMP '${micros} UTC'`,
  }[dialect];
}
