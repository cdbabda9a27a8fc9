import { WeirError } from '#lib/errors';
import type { Pool } from '../connection/pool.js';

/** Reads the past of the tables for which a migration has called `keep_history`. */
export class History {
  private constructor(private readonly tables: ReadonlySet<string>) {}

  static async load(pool: Pool): Promise<History> {
    const rows = await pool.rows<{ name: string }>(
      `SELECT tgrelid::regclass::text AS name FROM pg_trigger WHERE tgname = 'keep_history'`,
    );
    return new History(new Set(rows.map(({ name }) => name)));
  }

  isKeptFor(table: string): boolean {
    return this.tables.has(table);
  }

  /** Rewrites a query so that each such table's name stands for its rows at the given time. */
  asOf(time: Date, sql: string, parameters: readonly unknown[]): [string, readonly unknown[]] {
    if (Number.isNaN(time.getTime())) throw new WeirError('INVALID_ARGUMENT', 'The time is not valid');
    const named = [...new Set(sql.match(/\w+/g))].filter((word) => this.tables.has(word));
    if (named.length === 0) return [sql, parameters];

    const then = `$${parameters.length + 1}::timestamptz`;
    const shadows = named.map(
      (table) => `${table} AS NOT MATERIALIZED (
        SELECT * FROM ${table} WHERE valid_from <= ${then}
        UNION ALL
        SELECT old.* FROM past_rows, jsonb_populate_record(NULL::${table}, past_rows.content) AS old
        WHERE past_rows.table_name = '${table}' AND past_rows.valid_from <= ${then} AND past_rows.valid_to > ${then})`,
    );
    return [`WITH ${shadows.join(', ')} SELECT * FROM (${sql}\n) AS past`, [...parameters, time]];
  }
}
