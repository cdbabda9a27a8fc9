import { randomUUID } from 'node:crypto';

/** The `metaData` action of a table whose log a bench writes itself. `columns` has a type for each name. */
export function metaDataOf(columns, partitionColumns = []) {
  const fields = Object.entries(columns).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  }));
  return {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify({ type: 'struct', fields }),
    partitionColumns,
    configuration: {},
  };
}
