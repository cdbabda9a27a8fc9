import type { SecurableInfo } from '#lib/catalog';
import { type DataType, typeName } from '#lib/expr';
import { FUNCTION_NAMES } from '#lib/query';
import { flag, int, listed, type Result, short, text } from '../results/result.js';
import { radixOf, scaleOf, sizeOf, SQL_TYPES } from '../results/sql-types.js';
import { type ColumnRow, RELATION_KINDS, type RelationRow, type SchemaRow } from './catalog-walker.js';
import type { NamePattern } from './name-pattern.js';

// The results of the metadata calls, with the columns of JDBC's DatabaseMetaData. Drivers read them by position.

export const RETURNS_NO_TABLE = 1;
const SEARCHABLE = 3;

const nullTexts = (...names: string[]): Record<string, ReturnType<typeof text<unknown>>> =>
  Object.fromEntries(names.map((name) => [name, text()]));

export const functionsLike = (pattern: NamePattern): { name: string }[] =>
  pattern.filter(FUNCTION_NAMES.map((name) => ({ name })));

export const catalogs = (items: readonly SecurableInfo[]): Result =>
  listed([items], { TABLE_CAT: text((row) => row.name) });

export const schemas = (items: AsyncIterable<SchemaRow[]>): Result =>
  listed(items, { TABLE_SCHEM: text((row) => row.schema), TABLE_CATALOG: text((row) => row.catalog) });

export const tableTypes = (): Result => listed([RELATION_KINDS], { TABLE_TYPE: text((kind) => kind) });

export const tables = (items: AsyncIterable<RelationRow[]>): Result =>
  listed(items, {
    TABLE_CAT: text((row) => row.catalog),
    TABLE_SCHEM: text((row) => row.schema),
    TABLE_NAME: text((row) => row.info.name),
    TABLE_TYPE: text((row) => row.info.kind),
    REMARKS: text((row) => row.info.comment ?? ''),
    ...nullTexts('TYPE_CAT', 'TYPE_SCHEM', 'TYPE_NAME', 'SELF_REFERENCING_COL_NAME', 'REF_GENERATION'),
  });

export const columns = (items: AsyncIterable<ColumnRow[]>, firstPosition: number): Result =>
  listed(items, {
    TABLE_CAT: text((row) => row.catalog),
    TABLE_SCHEM: text((row) => row.schema),
    TABLE_NAME: text((row) => row.info.name),
    COLUMN_NAME: text((row) => row.name),
    DATA_TYPE: int((row) => SQL_TYPES[row.dataType.kind].jdbc),
    TYPE_NAME: text((row) => typeName(row.dataType)),
    COLUMN_SIZE: int((row) => sizeOf(row.dataType)),
    BUFFER_LENGTH: int(),
    DECIMAL_DIGITS: int((row) => scaleOf(row.dataType)),
    NUM_PREC_RADIX: int((row) => radixOf(row.dataType)),
    NULLABLE: int((row) => Number(row.nullable)),
    REMARKS: text((row) => row.comment ?? ''),
    COLUMN_DEF: text(),
    SQL_DATA_TYPE: int(),
    SQL_DATETIME_SUB: int(),
    CHAR_OCTET_LENGTH: int(),
    ORDINAL_POSITION: int((row) => firstPosition + row.index),
    IS_NULLABLE: text((row) => (row.nullable ? 'YES' : 'NO')),
    ...nullTexts('SCOPE_CATALOG', 'SCOPE_SCHEMA', 'SCOPE_TABLE'),
    SOURCE_DATA_TYPE: short(),
    IS_AUTO_INCREMENT: text(() => 'NO'),
  });

export const functions = (pattern: NamePattern): Result =>
  listed([functionsLike(pattern)], {
    ...nullTexts('FUNCTION_CAT', 'FUNCTION_SCHEM'),
    FUNCTION_NAME: text((row) => row.name),
    REMARKS: text(() => ''),
    FUNCTION_TYPE: int(() => RETURNS_NO_TABLE),
    SPECIFIC_NAME: text((row) => row.name),
  });

export function typeInfo(): Result {
  const types = Object.entries(SQL_TYPES).map(([kind, type]) => ({
    kind: kind as DataType['kind'],
    ...type,
  }));
  const quote = text<{ kind: string }>(({ kind }) => (kind === 'string' ? "'" : null));
  return listed([types.toSorted((a, b) => a.jdbc - b.jdbc)], {
    TYPE_NAME: text(({ kind }) =>
      kind === 'decimal' || kind === 'array' || kind === 'map' || kind === 'struct'
        ? kind.toUpperCase()
        : typeName({ kind }),
    ),
    DATA_TYPE: int((row) => row.jdbc),
    PRECISION: int((row) => row.size),
    LITERAL_PREFIX: quote,
    LITERAL_SUFFIX: quote,
    CREATE_PARAMS: text(({ kind }) => (kind === 'decimal' ? 'precision,scale' : null)),
    NULLABLE: short(() => 1),
    CASE_SENSITIVE: flag(({ kind }) => kind === 'string'),
    SEARCHABLE: short(() => SEARCHABLE),
    UNSIGNED_ATTRIBUTE: flag((row) => !row.isNumeric),
    FIXED_PREC_SCALE: flag(() => false),
    AUTO_INCREMENT: flag(() => false),
    LOCAL_TYPE_NAME: text(),
    MINIMUM_SCALE: short(() => 0),
    MAXIMUM_SCALE: short(({ kind, size }) => (kind === 'decimal' ? size : 0)),
    SQL_DATA_TYPE: int(),
    SQL_DATETIME_SUB: int(),
    NUM_PREC_RADIX: int((row) => (row.isNumeric ? 10 : null)),
  });
}
