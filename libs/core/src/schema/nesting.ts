import type { DataType, Field } from '#lib/expr';

/** The types of the columns, and of everything nested in them. */
export function allTypes(fields: readonly Field[]): DataType[] {
  return fields.flatMap((field) => typesWithin(field.type));
}

/** The columns, and the fields of every struct nested in them. */
export function allFields(fields: readonly Field[]): Field[] {
  return [...fields, ...allTypes(fields).flatMap((type) => (type.kind === 'struct' ? type.fields : []))];
}

function typesWithin(type: DataType): DataType[] {
  if (type.kind === 'struct') return [type, ...allTypes(type.fields)];
  if (type.kind === 'array') return [type, ...typesWithin(type.element)];
  return type.kind === 'map' ? [type, ...typesWithin(type.key), ...typesWithin(type.value)] : [type];
}
