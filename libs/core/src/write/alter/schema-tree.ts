import { WeirError } from '#lib/errors';
import { type DataType, type Field, formatName, typeName } from '#lib/expr';
import { indexOfColumn } from '../../engine/layer.js';
import { noSuchColumn } from '../rows/conversion.js';
import type { ColumnPosition } from './table-change.js';

type Path = readonly string[];
type TypeEdit = (type: DataType) => DataType;

/** Changes the type that `path` leads to from `type`. `above` is the way there, for messages. */
export function editType(type: DataType, path: Path, edit: TypeEdit, above: Path = []): DataType {
  const [step, ...rest] = path;
  if (step === undefined) return edit(type);
  const into = (inner: DataType): DataType => editType(inner, rest, edit, [...above, step]);
  const side = step.toLowerCase();
  if (type.kind === 'array' && side === 'element') return { ...type, element: into(type.element) };
  if (type.kind === 'map' && (side === 'key' || side === 'value'))
    return { ...type, [side]: into(type[side]) };
  const fields = type.kind === 'struct' ? type.fields : [];
  const index = indexIn(fields, [...above, step]);
  return {
    kind: 'struct',
    fields: fields.with(index, { ...fields[index]!, type: into(fields[index]!.type) }),
  };
}

/** Changes the fields of the struct at `parent`, or the table's own where that is empty. */
export function editStruct(
  fields: readonly Field[],
  parent: Path,
  edit: (siblings: readonly Field[]) => readonly Field[],
): readonly Field[] {
  const edited = editType({ kind: 'struct', fields }, parent, (type) => {
    if (type.kind === 'struct') return { ...type, fields: edit(type.fields) };
    throw new WeirError('TYPE_MISMATCH', `${formatName(parent)} is ${typeName(type)}, and has no fields`);
  });
  return (edited as DataType & { kind: 'struct' }).fields;
}

export function editField(
  fields: readonly Field[],
  path: Path,
  edit: (field: Field) => Field,
): readonly Field[] {
  return editStruct(fields, path.slice(0, -1), (siblings) => {
    const index = indexIn(siblings, path);
    return siblings.with(index, edit(siblings[index]!));
  });
}

/** The start of `path` that ends at a struct's field. What follows leads through arrays and maps only. */
export function nearestField(fields: readonly Field[], path: Path): Path {
  const isField = (length: number): boolean => {
    let kind: string | undefined;
    editType(
      { kind: 'struct', fields },
      path.slice(0, length - 1),
      (parent) => ((kind = parent.kind), parent),
    );
    return kind !== 'array' && kind !== 'map';
  };
  let length = path.length;
  while (length > 1 && !isField(length)) length--;
  return path.slice(0, length);
}

export function indexIn(siblings: readonly Field[], path: Path): number {
  const index = indexOfColumn(siblings, path.at(-1) ?? '');
  if (index < 0) throw noSuchColumn(siblings, path);
  return index;
}

export function placed(
  siblings: readonly Field[],
  field: Field,
  parent: Path,
  position?: ColumnPosition,
): Field[] {
  if (position === undefined) return [...siblings, field];
  return siblings.toSpliced(
    position === 'first' ? 0 : indexIn(siblings, [...parent, position.after]) + 1,
    0,
    field,
  );
}
