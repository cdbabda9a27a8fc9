import { didYouMean, WeirError } from '#lib/errors';
import { type DataType, type Field, fieldAt, formatName, typeName } from '#lib/expr';
import { allTypes } from '../../schema/nesting.js';

const MOST_DECIMAL_DIGITS = 38;
const CANNOT_PARTITION = new Set(['array', 'map', 'struct', 'variant', 'void']);

const invalid = (problem: string): WeirError => new WeirError('INVALID_ARGUMENT', problem);

export function checkFields(fields: readonly Field[]): void {
  for (const type of [{ kind: 'struct', fields } as const, ...allTypes(fields)]) checkType(type);
}

function checkType(type: DataType): void {
  if (type.kind === 'void') throw invalid('A new column cannot have the type VOID, which a bare NULL has');
  if (type.kind === 'decimal') {
    const { precision, scale } = type;
    const isWhole = Number.isInteger(precision) && Number.isInteger(scale);
    if (!isWhole || precision < 1 || precision > MOST_DECIMAL_DIGITS || scale < 0 || scale > precision) {
      throw invalid(`There is no type ${typeName(type)}`);
    }
  }
  if (type.kind !== 'struct') return;
  if (type.fields.length === 0) throw invalid('A table or a struct needs at least one column');
  const seen = new Set<string>();
  for (const { name, type: own } of type.fields) {
    if (own.kind === 'void')
      throw invalid(`The new column ${formatName([name])} has no type: cast its NULL to one`);
    if (name === '' || name.includes('\0'))
      throw invalid('A column name cannot be empty or hold a NUL character');
    if (seen.has(name.toLowerCase())) throw invalid(`There are two columns named ${formatName([name])}`);
    seen.add(name.toLowerCase());
  }
}

/** The names as the schema spells them. */
export function checkedPartitionColumns(fields: readonly Field[], names: readonly string[]): string[] {
  const columns = names.map((name) => {
    const field = fieldAt(fields, [name]);
    if (!field) {
      const suggestion = didYouMean(
        name,
        fields.map((candidate) => candidate.name),
      );
      throw new WeirError('UNKNOWN_COLUMN', `There is no column ${formatName([name])} to partition by`, {
        suggestion,
      });
    }
    if (CANNOT_PARTITION.has(field.type.kind)) {
      throw invalid(
        `A table cannot be partitioned by ${formatName([name])}, which is ${typeName(field.type)}`,
      );
    }
    return field.name;
  });
  if (new Set(columns).size < columns.length) throw invalid('A partition column is named twice');
  if (columns.length === fields.length) throw invalid('At least one column must be no partition column');
  return columns;
}
