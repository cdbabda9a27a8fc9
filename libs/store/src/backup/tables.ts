import pg from 'pg';
import type { Connection } from '../connection/connection.js';

export interface StoredTable {
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

export const quoted = (name: string): string => pg.escapeIdentifier(name);

/** Makes the text form of values the same on every server. */
export const TEXT_FORM = `SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL IntervalStyle = postgres`;

/**
 * Read from the database, so that a new table cannot be left out of backups.
 * The change log is left out on purpose: no replica may continue from it after a restore.
 * So are running queries, whose text must not outlive them.
 */
export function storedTables(connection: Connection): Promise<StoredTable[]> {
  return connection.rows<StoredTable>(`
    SELECT relname AS name,
      json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) ORDER BY attnum) AS columns
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname NOT IN ('migrations', 'change_log', 'running_queries')
      AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname`);
}
