import type { DataType, PrimitiveKind } from '../data-type.js';
import { typeName } from '../type-rules.js';
import { quoteName, type Dialect } from './quoting.js';

/** Where DuckDB and Trino differ from Spark. */
const SPELLINGS: Partial<Record<PrimitiveKind, { duckdb: string; trino: string }>> = {
  integer: { duckdb: 'INTEGER', trino: 'INTEGER' },
  float: { duckdb: 'FLOAT', trino: 'REAL' },
  string: { duckdb: 'VARCHAR', trino: 'VARCHAR' },
  binary: { duckdb: 'BLOB', trino: 'VARBINARY' },
  timestamp: { duckdb: 'TIMESTAMPTZ', trino: 'TIMESTAMP(6) WITH TIME ZONE' },
  timestamp_ntz: { duckdb: 'TIMESTAMP', trino: 'TIMESTAMP(6)' },
  variant: { duckdb: 'STRUCT("metadata" BLOB, "value" BLOB)', trino: 'JSON' },
  void: { duckdb: 'BOOLEAN', trino: 'BOOLEAN' },
};

export function printType(type: DataType, dialect: Dialect): string {
  const nested = (inner: DataType): string => printType(inner, dialect);
  switch (type.kind) {
    case 'decimal':
      return typeName(type);
    case 'array': {
      const element = nested(type.element);
      return { duckdb: `${element}[]`, spark: `ARRAY<${element}>`, trino: `ARRAY(${element})` }[dialect];
    }
    case 'map': {
      const entry = `${nested(type.key)}, ${nested(type.value)}`;
      return dialect === 'spark' ? `MAP<${entry}>` : `MAP(${entry})`;
    }
    case 'struct': {
      const separator = dialect === 'spark' ? ': ' : ' ';
      const fields = type.fields
        .map((f) => quoteName(f.name, dialect) + separator + nested(f.type))
        .join(', ');
      return { duckdb: `STRUCT(${fields})`, spark: `STRUCT<${fields}>`, trino: `ROW(${fields})` }[dialect];
    }
    default:
      return (dialect !== 'spark' && SPELLINGS[type.kind]?.[dialect]) || typeName(type);
  }
}
