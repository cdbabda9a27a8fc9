import { randomUUID } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { DataType, Field } from '#lib/expr';
import { allFields } from '../../schema/nesting.js';
import { deltaProperty, type TableSchema } from '../../schema/table-schema.js';
import { putProperty } from './table-properties.js';

export const FIELD_ID = 'delta.columnMapping.id';
export const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId';
const PHYSICAL_NAME = 'delta.columnMapping.physicalName';
const OF_ONE_TABLE = /^delta\.(columnMapping\.|typeChanges$)/;

/** Changes every field at any depth, parents first. */
function mapFields(fields: readonly Field[], change: (field: Field) => Field): Field[] {
  const within = (type: DataType): DataType => {
    if (type.kind === 'struct') return { ...type, fields: mapFields(type.fields, change) };
    if (type.kind === 'array') return { ...type, element: within(type.element) };
    return type.kind === 'map' ? { ...type, key: within(type.key), value: within(type.value) } : type;
  };
  return fields.map((field) => ({ ...change(field), type: within(field.type) }));
}

/** Fields taken from another table must not bring its ids and physical names. */
export function asNewFields(fields: readonly Field[]): Field[] {
  return mapFields(fields, ({ name, type, nullable, metadata = {} }) => ({
    name,
    type,
    nullable,
    metadata: Object.fromEntries(Object.entries(metadata).filter(([key]) => !OF_ONE_TABLE.test(key))),
  }));
}

/** The highest id that the table has ever given, which a dropped column may have had. */
export function lastColumnId({ fields, properties }: Pick<TableSchema, 'fields' | 'properties'>): number {
  return allFields(fields).reduce(
    (last, { metadata }) => Math.max(last, Number(metadata?.[FIELD_ID]) || 0),
    Number(deltaProperty(properties, MAX_COLUMN_ID)) || 0,
  );
}

/** Gives each field that lacks them an id and a physical name, and records the highest id in `properties`. */
export function withColumnMapping(
  base: TableSchema,
  fields: readonly Field[],
  properties: Map<string, string>,
): readonly Field[] {
  const mode = deltaProperty(properties, 'delta.columnMapping.mode')?.toLowerCase() ?? 'none';
  const isSwitch = base.fields.length > 0 && mode !== base.columnMapping;
  if (isSwitch && (base.columnMapping !== 'none' || mode !== 'name')) {
    const problem = `delta.columnMapping.mode cannot change from ${base.columnMapping} to ${mode}`;
    throw new WeirError('NOT_SUPPORTED', problem, { suggestion: 'It can only change from none to name.' });
  }
  let id = lastColumnId(base);
  const mapped =
    mode === 'none'
      ? fields
      : mapFields(fields, (field) => {
          if (field.physicalName !== undefined) return field;
          // The files that exist already hold their columns under the logical names.
          const physicalName = isSwitch ? field.name : `col-${randomUUID()}`;
          const metadata = { ...field.metadata, [FIELD_ID]: ++id, [PHYSICAL_NAME]: physicalName };
          return { ...field, physicalName, metadata };
        });
  if (id > 0) putProperty(properties, MAX_COLUMN_ID, String(id));
  return mapped;
}
