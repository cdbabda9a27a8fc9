import { createRequire } from 'node:module';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { SQL_LIMITS } from '#lib/sql';
import type { Response } from '../thrift/cli-types.js';

export const { version: VERSION } = createRequire(import.meta.url)('weir/package.json') as {
  version: string;
};

/** By ODBC's numbers for SQLGetInfo. */
const INFO: Record<number, (caller: Caller) => string | number> = {
  2: () => 'Weir', // SQL_DATA_SOURCE_NAME
  13: () => 'Weir', // SQL_SERVER_NAME
  14: () => '\\', // SQL_SEARCH_PATTERN_ESCAPE
  17: () => 'Weir', // SQL_DBMS_NAME
  18: () => VERSION, // SQL_DBMS_VER
  29: () => '`', // SQL_IDENTIFIER_QUOTE_CHAR
  30: () => SQL_LIMITS.nameLength, // SQL_MAX_COLUMN_NAME_LEN
  32: () => SQL_LIMITS.nameLength, // SQL_MAX_SCHEMA_NAME_LEN
  34: () => SQL_LIMITS.nameLength, // SQL_MAX_CATALOG_NAME_LEN
  35: () => SQL_LIMITS.nameLength, // SQL_MAX_TABLE_NAME_LEN
  47: (caller) => caller.principalName, // SQL_USER_NAME
  105: () => SQL_LIMITS.statementLength, // SQL_MAX_STATEMENT_LEN
  10006: () => '', // Hive's own, for keywords beyond ODBC's
};

export function serverInfo(caller: Caller, type = -1): Response<'GetInfo'>['infoValue'] {
  const value = INFO[type]?.(caller);
  if (value === undefined) throw new WeirError('NOT_SUPPORTED', `Weir has no information of type ${type}`);
  return typeof value === 'string' ? { stringValue: value } : { lenValue: value };
}
