import { type FileMetaData, parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import type { DataType, Field } from '#lib/expr';
import { mappingIdOf, physicalNameOf } from '../schema/schema-json.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { isOfType } from './footer-match.js';

/** Undefined unless exactly one child stores the field. */
export function childStoring(group: SchemaTree, field: Field, matchesById: boolean): SchemaTree | undefined {
  const id = matchesById ? mappingIdOf(field) : undefined;
  const name = physicalNameOf(field);
  const matches = group.children.filter(({ element }) =>
    id === undefined ? element.name === name : element.field_id === id,
  );
  return matches.length === 1 ? matches[0] : undefined;
}

/** The number of the table's columns up to the last that the file may store. */
export function storedWidthOf({ fields, columnMapping }: Snapshot, footer: FileMetaData): number {
  const stored = parquetSchema(footer).children.map(({ element }) => element);
  const names = new Set(stored.map(({ name }) => name.toLowerCase()));
  const ids = new Set(columnMapping === 'id' ? stored.map(({ field_id: id }) => id) : []);
  return (
    1 +
    fields.findLastIndex(
      (field) => names.has(physicalNameOf(field).toLowerCase()) || ids.has(mappingIdOf(field)),
    )
  );
}

/** A stored column's schema under the served names. Undefined unless any reader takes its chunks as the type. */
export function servedElementsOf(
  node: SchemaTree,
  name: string,
  type: DataType,
  matchesById: boolean,
): SchemaElement[] | undefined {
  const { element, children } = node;
  if (element.repetition_type === 'REPEATED') return undefined;
  const annotation = element.logical_type?.type ?? element.converted_type;
  const own = { ...element, name };
  const inside = (
    nodes: readonly SchemaTree[],
    fields: readonly Pick<Field, 'name' | 'type'>[],
  ): SchemaElement[] | undefined => {
    if (nodes.length !== fields.length) return undefined;
    const each = fields.map((field, at) => servedElementsOf(nodes[at]!, field.name, field.type, matchesById));
    return each.every((elements) => elements !== undefined) ? each.flat() : undefined;
  };

  if (type.kind === 'struct') {
    const isInOrder = type.fields.every(
      (field, at) => childStoring(node, field, matchesById) === children[at],
    );
    const fields = !annotation && !element.type && isInOrder && inside(children, type.fields);
    return fields ? [own, ...fields] : undefined;
  }
  if (type.kind !== 'array' && type.kind !== 'map') return isPortableLeaf(node, type) ? [own] : undefined;

  const [repeated] = children;
  if (children.length !== 1 || repeated?.element.repetition_type !== 'REPEATED') return undefined;
  const wrapper = { repetition_type: 'REPEATED', num_children: repeated.children.length } as const;
  if (type.kind === 'array') {
    // Under another name, the repeated group may itself be the element.
    const isStandard = annotation === 'LIST' && repeated.element.name === 'list';
    const item = isStandard && inside(repeated.children, [{ name: 'element', type: type.element }]);
    return item ? [own, { ...wrapper, name: 'list' }, ...item] : undefined;
  }
  const isStandard = annotation === 'MAP' && repeated.children[0]?.element.repetition_type === 'REQUIRED';
  const entry =
    isStandard &&
    inside(repeated.children, [
      { name: 'key', type: type.key },
      { name: 'value', type: type.value },
    ]);
  return entry ? [own, { ...wrapper, name: 'key_value' }, ...entry] : undefined;
}

/** Arrow readers take INT96 as nanoseconds, which overflow outside 1677 to 2262, and milliseconds as another type. */
function isPortableLeaf(node: SchemaTree, type: DataType): boolean {
  const { type: physical, logical_type: logical, converted_type: converted, type_length = 0 } = node.element;
  if (!isOfType(node, type)) return false;
  if (type.kind === 'decimal')
    return physical !== 'BYTE_ARRAY' && (physical !== 'FIXED_LEN_BYTE_ARRAY' || type_length <= 16);
  if (type.kind !== 'timestamp' && type.kind !== 'timestamp_ntz') return true;
  return logical?.type === 'TIMESTAMP' ? logical.unit === 'MICROS' : converted === 'TIMESTAMP_MICROS';
}
