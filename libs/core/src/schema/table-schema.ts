import { WeirError } from '#lib/errors';
import { type Field, fieldAt } from '#lib/expr';
import type { MetadataAction, ProtocolAction } from '../log/actions.js';
import { readerFeaturesOf } from '../protocol/features.js';
import { type ColumnMapping, parseSchema } from './schema-json.js';
import { assertKnownTypeChanges } from './type-widening.js';

export interface TableSchema {
  readonly fields: readonly Field[];
  readonly columnMapping: ColumnMapping;
  readonly partitionFields: readonly Field[];
  readonly properties: ReadonlyMap<string, string>;
}

/** Spark matches the names of Delta's own properties in any case. */
export function deltaProperty(properties: ReadonlyMap<string, string>, name: string): string | undefined {
  const lowerCase = name.toLowerCase();
  return properties.get(name) ?? [...properties].find(([key]) => key.toLowerCase() === lowerCase)?.[1];
}

export function schemaOf(protocol: ProtocolAction, metadata: MetadataAction): TableSchema {
  const { provider } = metadata.format;
  if (provider.toLowerCase() !== 'parquet') {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `The table's files are ${provider}, and Weir reads only Parquet`,
    );
  }
  const properties = new Map(
    Object.entries(metadata.configuration).filter((entry): entry is [string, string] => entry[1] !== null),
  );
  const columnMapping = columnMappingOf(protocol, properties);
  const fields = parseSchema(metadata.schemaString, columnMapping);
  assertKnownTypeChanges(fields);
  const partitionFields = metadata.partitionColumns.map((name) => {
    const field = fieldAt(fields, [name]);
    if (field) return field;
    throw new WeirError('TABLE_DAMAGED', `The table is partitioned by ${name}, which is not in its schema`);
  });
  return { fields, columnMapping, partitionFields, properties };
}

function columnMappingOf(protocol: ProtocolAction, properties: ReadonlyMap<string, string>): ColumnMapping {
  if (!readerFeaturesOf(protocol).includes('columnMapping')) return 'none';
  const mode = deltaProperty(properties, 'delta.columnMapping.mode')?.toLowerCase() ?? 'none';
  if (mode === 'none' || mode === 'name' || mode === 'id') return mode;
  throw new WeirError('UNSUPPORTED_FEATURE', `The table uses the unknown columnMapping mode '${mode}'`);
}
