import type { Session } from './session.js';

/** A SELECT that gives some of a relation's rows. It runs until the next part is asked for. */
export interface Part {
  readonly sql: string;
  /** The last part runs until its session closes. */
  readonly isLast: boolean;
  /** A reader that streams the rows may take them as DuckDB's threads produce them. */
  readonly inAnyOrder?: boolean;
}

/** A relation in at least one part, so that its files need not all be at hand at once. */
export type Parts = AsyncIterable<Part>;

/**
 * One SELECT for all the parts. Several are gathered in a table, which spills to disk.
 * No part is asked for once `enough` rows are there.
 */
export async function gather(session: Session, parts: Parts, enough = Infinity): Promise<string> {
  let table: string | undefined;
  let rowCount = 0;
  for await (const { sql, isLast } of parts) {
    if (table === undefined) {
      if (isLast) return sql;
      table = session.newTableName();
      await session.run(`CREATE TEMP TABLE ${table} AS SELECT * FROM (${sql}) LIMIT 0`);
    }
    rowCount += (await session.run(`INSERT INTO ${table} ${sql}`)).rowsChanged;
    if (rowCount >= enough) break;
  }
  return `SELECT * FROM ${table}`;
}
