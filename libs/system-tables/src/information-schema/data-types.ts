import { type DataType, formatName, isExact, typeName, Types } from '#lib/expr';
import { text } from '#lib/query';
import { type Columns, integer, nulls } from '../definition.js';

const BITS: Partial<Record<DataType['kind'], number>> = {
  byte: 8,
  short: 16,
  integer: 32,
  long: 64,
  float: 24,
  double: 53,
};
const DIGITS_OF_SECOND: Partial<Record<DataType['kind'], number>> = {
  date: 0,
  timestamp: 6,
  timestamp_ntz: 6,
};

/** In lower case, except for the names of fields. */
function fullTypeOf(type: DataType): string {
  switch (type.kind) {
    case 'array':
      return `array<${fullTypeOf(type.element)}>`;
    case 'map':
      return `map<${fullTypeOf(type.key)},${fullTypeOf(type.value)}>`;
    case 'struct':
      return `struct<${type.fields.map((field) => `${formatName([field.name])}:${fullTypeOf(field.type)}`).join(',')}>`;
    default:
      return typeName(type).toLowerCase().replaceAll(' ', '');
  }
}

/** What `columns` and `routines` say of a type. VOID stands for one that only an engine can tell. */
export function typeColumns<Item>(typeOf: (item: Item) => DataType): Columns<Item> {
  const of =
    <Fact>(get: (type: DataType) => Fact) =>
    (item: Item): Fact | undefined => {
      const type = typeOf(item);
      return type.kind === 'void' ? undefined : get(type);
    };
  return {
    full_data_type: text(of(fullTypeOf)),
    data_type: text(of(({ kind }) => (kind === 'integer' ? 'INT' : kind.toUpperCase()))),
    ...nulls(Types.integer, 'character_maximum_length', 'character_octet_length'),
    numeric_precision: integer(of((type) => (type.kind === 'decimal' ? type.precision : BITS[type.kind]))),
    numeric_precision_radix: integer(of(({ kind }) => (kind === 'decimal' ? 10 : BITS[kind] && 2))),
    numeric_scale: integer(of((type) => (type.kind === 'decimal' ? type.scale : isExact(type) ? 0 : null))),
    datetime_precision: integer(of(({ kind }) => DIGITS_OF_SECOND[kind])),
    ...nulls(Types.string, 'interval_type'),
    ...nulls(Types.integer, 'interval_precision', 'maximum_cardinality'),
  };
}
