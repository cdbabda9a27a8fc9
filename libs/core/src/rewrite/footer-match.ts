import type { SchemaElement, SchemaTree } from 'hyparquet';
import type { DataType, Field } from '#lib/expr';

/** Whether a Parquet group has these fields and no others, spelled so that any reader takes them as they are. */
export function storesExactly(
  group: SchemaTree,
  fields: readonly Field[],
  optional: readonly Field[] = [],
): boolean {
  const names = new Set(group.children.map(({ element }) => element.name));
  const known = new Map([...fields, ...optional].map(({ name, type }) => [name, type]));
  return (
    names.size === group.children.length &&
    fields.every(({ name }) => names.has(name)) &&
    group.children.every((child) => isOfType(child, known.get(child.element.name)))
  );
}

export function isOfType(node: SchemaTree | undefined, type: DataType | undefined): boolean {
  if (!node || !type || node.element.repetition_type === 'REPEATED') return false;
  const annotation = node.element.logical_type?.type ?? node.element.converted_type;
  const [repeated, ...others] = node.children;
  const entry =
    repeated?.element.repetition_type === 'REPEATED' && others.length === 0 ? repeated.children : [];
  switch (type.kind) {
    case 'struct':
      return annotation === undefined && !node.element.type && storesExactly(node, type.fields);
    case 'array':
      return (
        annotation === 'LIST' &&
        repeated?.element.name === 'list' &&
        entry.length === 1 &&
        isOfType(entry[0], type.element)
      );
    case 'map':
      return (
        annotation === 'MAP' &&
        entry.length === 2 &&
        isOfType(entry[0], type.key) &&
        isOfType(entry[1], type.value)
      );
    case 'decimal':
      return (
        annotation === 'DECIMAL' &&
        node.element.precision === type.precision &&
        (node.element.scale ?? 0) === type.scale
      );
    default:
      return SPELLINGS[type.kind]?.includes(spellingOf(node.element)) ?? false;
  }
}

const SPELLINGS: Partial<Record<DataType['kind'], readonly string[]>> = {
  boolean: ['BOOLEAN'],
  byte: ['INT32 INT_8'],
  short: ['INT32 INT_16'],
  integer: ['INT32', 'INT32 INT_32'],
  long: ['INT64', 'INT64 INT_64'],
  float: ['FLOAT'],
  double: ['DOUBLE'],
  string: ['BYTE_ARRAY UTF8', 'BYTE_ARRAY STRING'],
  binary: ['BYTE_ARRAY'],
  date: ['INT32 DATE'],
  timestamp: ['INT96', 'INT64 TIMESTAMP_MICROS', 'INT64 TIMESTAMP_MILLIS'],
  timestamp_ntz: ['INT64 LOCAL_MICROS', 'INT64 LOCAL_MILLIS'],
};

function spellingOf({ type, logical_type: logical, converted_type: converted }: SchemaElement): string {
  if (logical?.type === 'TIMESTAMP')
    return `${type} ${logical.isAdjustedToUTC ? 'TIMESTAMP' : 'LOCAL'}_${logical.unit}`;
  if (logical?.type === 'INTEGER') return `${type} ${logical.isSigned ? 'INT' : 'UINT'}_${logical.bitWidth}`;
  return `${type} ${logical?.type ?? converted ?? ''}`.trim();
}
