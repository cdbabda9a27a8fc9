import {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBInstance,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  type DuckDBConnection,
  type DuckDBValue,
} from '@duckdb/node-api';
import { afterAll, beforeAll } from 'vitest';
import { print, type DataType, type Expr, type PrintOptions, type Value } from '#lib/expr';

function fromDuckDb(type: DataType, value: DuckDBValue): Value {
  if (value instanceof DuckDBDecimalValue) return value.value;
  if (value instanceof DuckDBDateValue) return BigInt(value.days);
  if (value instanceof DuckDBTimestampValue || value instanceof DuckDBTimestampTZValue) return value.micros;
  if (value instanceof DuckDBBlobValue) return new Uint8Array(value.bytes);
  if (value instanceof DuckDBListValue && type.kind === 'array')
    return value.items.map((item) => fromDuckDb(type.element, item));
  if (value instanceof DuckDBMapValue && type.kind === 'map') {
    return value.entries.map((entry) => [
      fromDuckDb(type.key, entry.key),
      fromDuckDb(type.value, entry.value),
    ]);
  }
  if (value instanceof DuckDBStructValue && type.kind === 'struct') {
    return type.fields.map((field) => fromDuckDb(field.type, value.entries[field.name]!));
  }
  return typeof value === 'number' && type.kind !== 'float' && type.kind !== 'double'
    ? BigInt(value)
    : (value as Value);
}

/** A DuckDB for one test file. */
export function useDuckDb(...setup: string[]) {
  let instance: DuckDBInstance;
  let connection: DuckDBConnection;
  beforeAll(async () => {
    instance = await DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      threads: '1',
    });
    connection = await instance.connect();
    for (const sql of ["SET TimeZone = 'UTC'", ...setup]) await connection.run(sql);
  });
  afterAll(() => {
    connection.closeSync();
    instance.closeSync();
  });
  return {
    rows: async (sql: string) => (await connection.runAndReadAll(sql)).getRows(),
    async values(expr: Expr, from = '', options?: PrintOptions) {
      const result = await connection.runAndReadAll(`SELECT ${print(expr, 'duckdb', options)} ${from}`);
      return {
        type: String(result.columnType(0)),
        values: result.getRows().map(([value]) => fromDuckDb(expr.type, value!)),
      };
    },
  };
}
