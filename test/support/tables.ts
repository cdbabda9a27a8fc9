import { Lakehouse, rowsOf } from '#lib/core';
import { parseScalar, Types, type DataType, type Value } from '#lib/expr';

export interface TableSpec {
  /** A type, or a name in `Types` such as 'long'. */
  columns: Record<string, keyof typeof Types | DataType>;
  /** Values may be plain: 3 for a long, '2024-01-31' for a date. */
  rows?: readonly (readonly Value[])[];
  partitionBy?: string[];
  properties?: Record<string, string>;
}

/** Writes a Delta table behind any server's back, and gives its path. */
export async function writeTable(path: string, spec: TableSpec): Promise<string> {
  const fields = Object.entries(spec.columns).map(([name, type]) => ({
    name,
    type: typeof type === 'string' ? Types[type] : type,
    nullable: true,
  }));
  const properties = new Map(Object.entries(spec.properties ?? {}));
  await withLakehouse((lakehouse) =>
    lakehouse.createTable(path, { fields, partitionColumns: spec.partitionBy, properties }),
  );
  if (spec.rows?.length) await appendRows(path, spec.rows);
  return path;
}

export async function appendRows(path: string, rows: NonNullable<TableSpec['rows']>): Promise<void> {
  await withLakehouse(async (lakehouse) => {
    const table = lakehouse.table(path);
    const { fields } = await table.snapshot();
    const values = rows.map((row) => fields.map(({ type }, index) => typed(type, row[index] ?? null)));
    await table.append(rowsOf(fields, values));
  });
}

function typed(type: DataType, value: Value): Value {
  if (type.kind === 'struct' && Array.isArray(value)) {
    return type.fields.map((field, index) => typed(field.type, value[index] ?? null));
  }
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  const scalar = parseScalar(type, String(value));
  if (scalar === undefined) throw new Error(`${value} is not of type ${type.kind}`);
  return scalar;
}

async function withLakehouse(work: (lakehouse: Lakehouse) => Promise<unknown>): Promise<void> {
  const lakehouse = new Lakehouse();
  try {
    await work(lakehouse);
  } finally {
    await lakehouse.close();
  }
}
