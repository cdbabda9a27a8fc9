import { type DataType, type Field, sameType } from '#lib/expr';
import { type Column, indexOfColumn } from '../../engine/layer.js';
import { typeJson } from '../../schema/schema-json.js';
import { isWidening } from '../../schema/type-widening.js';
import { asNewFields } from './column-mapping.js';
import { type Definition, redefined } from './definition.js';
import { checkFields } from './schema-rules.js';
import { isOn } from './table-properties.js';

const INTEGERS = ['byte', 'short', 'integer', 'long'];

/** Columns for a new table that can hold these, with NULL allowed at every depth. */
export function fieldsFor(columns: readonly Column[]): Field[] {
  return columns.map(({ name, type }) => ({ name, type: nullableType(type), nullable: true }));
}

function nullableType(type: DataType): DataType {
  if (type.kind === 'struct') return { ...type, fields: fieldsFor(type.fields) };
  if (type.kind === 'array') return { ...type, element: nullableType(type.element), containsNull: true };
  if (type.kind !== 'map') return type;
  return { ...type, key: nullableType(type.key), value: nullableType(type.value), valueContainsNull: true };
}

/** The table with the columns and nested fields that it lacks, and wider types where it allows that. */
export function evolved(table: Definition, columns: readonly Column[]): Definition {
  const mayWiden = isOn(table.properties, 'delta.enableTypeWidening');
  // An integer does not become a double or a decimal unasked, since that changes what its arithmetic means.
  const widens = (from: DataType, to: DataType): boolean =>
    mayWiden && isWidening(from, to) && INTEGERS.includes(from.kind) === INTEGERS.includes(to.kind);
  return redefined(table, { fields: mergedFields(table.fields, columns, widens) });
}

type Widens = (from: DataType, to: DataType, column: string) => boolean;

/** Whatever does not fit is left as it is, for the conversion of the rows to refuse. */
export function mergedFields(fields: readonly Field[], columns: readonly Column[], widens: Widens): Field[] {
  const kept = fields.map((field) => {
    const given = columns[indexOfColumn(columns, field.name)];
    const changes: object[] = [];
    const merge = (from: DataType, to: DataType, path: string[]): DataType => {
      if (from.kind === 'struct' && to.kind === 'struct') {
        return { ...from, fields: mergedFields(from.fields, to.fields, widens) };
      }
      if (from.kind === 'array' && to.kind === 'array') {
        return { ...from, element: merge(from.element, to.element, [...path, 'element']) };
      }
      if (from.kind === 'map' && to.kind === 'map') {
        const key = merge(from.key, to.key, [...path, 'key']);
        return { ...from, key, value: merge(from.value, to.value, [...path, 'value']) };
      }
      if (sameType(from, to) || from.kind === 'void' || !widens(from, to, field.name)) return from;
      changes.push(typeChange(from, to, path));
      return to;
    };
    return given ? withTypeChanges({ ...field, type: merge(field.type, given.type, []) }, changes) : field;
  });
  const added = columns.filter(({ name }) => indexOfColumn(fields, name) < 0);
  if (added.length > 0) checkFields(fieldsFor(added));
  return [...kept, ...asNewFields(fieldsFor(added))];
}

/** `path` leads from the field to a map's key or value, or an array's element. */
export function typeChange(from: DataType, to: DataType, path: readonly string[]): object {
  return {
    fromType: typeJson(from),
    toType: typeJson(to),
    ...(path.length > 0 && { fieldPath: path.join('.') }),
  };
}

export function withTypeChanges(field: Field, changes: readonly object[]): Field {
  if (changes.length === 0) return field;
  const earlier = field.metadata?.['delta.typeChanges'];
  const all = [...(Array.isArray(earlier) ? earlier : []), ...changes];
  return { ...field, metadata: { ...field.metadata, 'delta.typeChanges': all } };
}
