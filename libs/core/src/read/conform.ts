import { WeirError } from '#lib/errors';
import { type DataType, type Field, formatName, typeName } from '#lib/expr';
import { indexOfColumn } from '../engine/layer.js';
import { fieldsOf, sqlCast, sqlField, sqlStruct } from '../engine/sql-text.js';
import { displayUrl } from '../storage/location.js';
import type { StoredField, StoredType } from './stored-type.js';
import { damagedFile } from './table-files.js';

const FIELD_ID = 'delta.columnMapping.id';
const INTEGER = /^U?(TINYINT|SMALLINT|INTEGER|BIGINT)$/;

export interface Origin {
  readonly url: string;
  readonly matchesById: boolean;
}

/** The name that a file's column has in the statement. */
export const storedAt = (index: number): string => `s${index}`;

/** A field's value in the table's current type, from a file that may be older than any change to it. */
export function conformedSql(field: Field, layout: readonly StoredField[], origin: Origin): string {
  if (origin.matchesById && layout.every(({ id }) => id === undefined)) {
    throw damagedFile(origin.url, 'has no field ids, and the table maps its columns by id');
  }
  const index = indexOfField(field, layout, origin);
  const stored = layout[index]?.type;
  return sqlCast(
    stored ? conform(storedAt(index), stored, field.type, [field.name], origin) : 'NULL',
    field.type,
  );
}

function indexOfField(field: Field, stored: readonly StoredField[], { matchesById }: Origin): number {
  const id = matchesById ? field.metadata?.[FIELD_ID] : undefined;
  if (id !== undefined) return stored.findIndex((candidate) => candidate.id === Number(id));
  return indexOfColumn(stored, field.physicalName ?? field.name);
}

/** SQL that a CAST turns into the type exactly. It is `sql` itself where the CAST alone is enough. */
function conform(sql: string, stored: StoredType, type: DataType, path: string[], origin: Origin): string {
  if (type.kind === 'void' || (stored.kind === 'scalar' && /^"?(SQL)?NULL"?$/.test(stored.name))) {
    return sqlCast('NULL', type);
  }
  const item = `item${path.length}`;
  if (stored.kind === 'array' && type.kind === 'array') {
    const element = conform(item, stored.element, type.element, [...path, 'element'], origin);
    return element === item ? sql : `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (stored.kind === 'map' && type.kind === 'map') {
    const [storedKey, storedValue] = [sqlField(item, 'key'), sqlField(item, 'value')];
    const key = conform(storedKey, stored.key, type.key, [...path, 'key'], origin);
    const value = conform(storedValue, stored.value, type.value, [...path, 'value'], origin);
    if (key === storedKey && value === storedValue) return sql;
    const entry = `struct_pack(key := ${key}, value := ${value})`;
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
  }
  if (stored.kind === 'struct' && (type.kind === 'struct' || type.kind === 'variant')) {
    return conformStruct(sql, stored.fields, type, path, origin);
  }
  const scalar = stored.kind === 'scalar' ? conformScalar(sql, stored.name, type) : undefined;
  if (scalar !== undefined) return scalar;
  const storedName = stored.kind === 'scalar' ? stored.name : stored.kind.toUpperCase();
  throw damagedFile(origin.url, `stores ${formatName(path)} as ${storedName}, not as ${typeName(type)}`);
}

function conformStruct(
  sql: string,
  stored: readonly StoredField[],
  type: DataType,
  path: string[],
  origin: Origin,
): string {
  if (type.kind === 'variant' && stored.some(({ name }) => name === 'typed_value')) {
    const problem = `${displayUrl(origin.url)} stores ${formatName(path)} with the feature variantShredding`;
    throw new WeirError('UNSUPPORTED_FEATURE', `${problem}, without marking it as a Parquet variant`);
  }
  let isUnchanged = stored.length === fieldsOf(type).length;
  const entries = fieldsOf(type).map((field, position): [string, string] => {
    const source = stored[indexOfField(field, stored, origin)];
    const plain = source && sqlField(sql, source.engineName);
    const value = source && conform(plain!, source.type, field.type, [...path, field.name], origin);
    isUnchanged &&= source === stored[position] && source?.engineName === field.name && value === plain;
    return [field.name, value ?? sqlCast('NULL', field.type)];
  });
  return isUnchanged ? sql : sqlStruct(sql, entries);
}

/** Undefined where the stored type is not the type, an older and narrower one, or another spelling. */
function conformScalar(sql: string, stored: string, type: DataType): string | undefined {
  const where = (fits: boolean, conformed = sql): string | undefined => (fits ? conformed : undefined);
  switch (type.kind) {
    case 'byte':
    case 'short':
    case 'integer':
    case 'long':
      return where(INTEGER.test(stored));
    case 'boolean':
    case 'float':
    case 'date':
      return where(stored === type.kind.toUpperCase());
    case 'double':
      return where(stored === 'DOUBLE' || stored === 'FLOAT' || INTEGER.test(stored));
    case 'decimal':
      return where(
        INTEGER.test(stored) || Number(/^DECIMAL\(\d+, ?(\d+)\)$/.exec(stored)?.[1]) <= type.scale,
      );
    case 'string':
      return (
        where(['VARCHAR', 'JSON', 'UUID'].includes(stored)) ?? where(stored === 'BLOB', `decode(${sql})`)
      );
    case 'binary':
      return where(stored === 'BLOB' || stored === 'UUID') ?? where(stored === 'VARCHAR', `encode(${sql})`);
    // Going through the number is several times faster than a cast, which consults the calendar.
    case 'timestamp':
      if (stored === 'TIMESTAMP WITH TIME ZONE') return sql;
      return where(stored.startsWith('TIMESTAMP'), `make_timestamptz(${microsSql(sql, stored)})`);
    case 'timestamp_ntz':
      if (stored === 'TIMESTAMP' || stored === 'DATE') return sql;
      return where(stored.startsWith('TIMESTAMP'), `make_timestamp(${microsSql(sql, stored)})`);
    case 'variant':
      // DuckDB decodes a column that the footer marks as a variant, so its bytes are encoded again.
      return where(
        stored === 'VARIANT',
        `CASE WHEN ${sql} IS NOT NULL THEN variant_to_parquet_variant(${sql}) END`,
      );
    default:
      return undefined;
  }
}

/** DuckDB rounds nanoseconds, which could move a time into the next day. Spark and Arrow cut them off. */
function microsSql(sql: string, stored: string): string {
  if (!stored.endsWith('_NS')) return `epoch_us(${sql})`;
  return `(epoch_ns(${sql}) // 1000 - CAST(epoch_ns(${sql}) % 1000 < 0 AS BIGINT))`;
}
