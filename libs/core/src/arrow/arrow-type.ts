import * as arrow from 'apache-arrow';
import { type DataType, typeName } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { fieldsOf } from '../engine/sql-text.js';

/** Where SQL drivers look for a column's SQL type. */
const SQL_TYPE_KEY = 'Spark:DataType:SqlName';

export function arrowField({ name, type }: Column): arrow.Field {
  const sqlType = typeName(type.kind === 'variant' ? { kind: 'struct', fields: fieldsOf(type) } : type);
  return new arrow.Field(name, arrowType(type), true, new Map([[SQL_TYPE_KEY, sqlType]]));
}

export function arrowType(type: DataType): arrow.DataType {
  switch (type.kind) {
    case 'void':
      return new arrow.Null();
    case 'boolean':
      return new arrow.Bool();
    case 'byte':
      return new arrow.Int8();
    case 'short':
      return new arrow.Int16();
    case 'integer':
      return new arrow.Int32();
    case 'long':
      return new arrow.Int64();
    case 'float':
      return new arrow.Float32();
    case 'double':
      return new arrow.Float64();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'string':
      return new arrow.Utf8();
    case 'binary':
      return new arrow.Binary();
    case 'date':
      return new arrow.DateDay();
    case 'timestamp':
      return new arrow.TimestampMicrosecond('Etc/UTC');
    case 'timestamp_ntz':
      return new arrow.TimestampMicrosecond();
    case 'array':
      return new arrow.List(new arrow.Field('element', arrowType(type.element), true));
    case 'map': {
      const key = new arrow.Field('key', arrowType(type.key), false);
      const entry = new arrow.Struct([key, new arrow.Field('value', arrowType(type.value), true)]);
      return new arrow.Map_(new arrow.Field('entries', entry, false));
    }
    case 'struct':
    case 'variant':
      return new arrow.Struct(fieldsOf(type).map((f) => new arrow.Field(f.name, arrowType(f.type), true)));
  }
}
