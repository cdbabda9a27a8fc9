import { type Expr, Types } from '#lib/expr';
import { Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnList } from '../../engine/sql-text.js';
import type { Transaction } from '../transaction/transaction.js';
import { type NumberedFile, scanFiles } from './file-scan.js';

export interface Matches {
  /** Only the files that hold a matching row. */
  readonly files: NumberedFile[];
  readonly rowCount: number;
}

/** Reads only the columns that the condition names. */
export async function findMatches(
  session: Session,
  tx: Transaction,
  files: readonly NumberedFile[],
  condition: Expr,
): Promise<Matches> {
  const layer = new Layer(tx.definition.fields);
  const where = layer.sql(condition);
  const counts = new Map<number, number>();
  for await (const { sql } of files.length > 0 ? scanFiles(session, tx, files, layer.used) : []) {
    const source = await layer.from(session, sql);
    const query = `SELECT file_number AS c0, count(*) AS c1 FROM ${source} WHERE ${where} GROUP BY file_number`;
    for (const [number, count] of await session.allRows(query, [Types.long, Types.long])) {
      counts.set(Number(number), Number(count));
    }
  }
  return {
    files: files.filter(({ number }) => counts.has(number)),
    rowCount: [...counts.values()].reduce((sum, count) => sum + count, 0),
  };
}

/** Marks the rows that satisfy the condition for the first and only edit of a rewrite. */
export function markMatches(
  session: Session,
  tx: Transaction,
  condition: Expr,
): (rows: string, carried: readonly string[]) => Promise<string> {
  const layer = new Layer(tx.definition.fields);
  const edit = `CASE WHEN ${layer.sql(condition)} THEN 0 END AS edit`;
  return async (rows, carried) =>
    `SELECT ${[...columnList(tx.definition.fields.length), ...carried, edit].join(', ')} FROM ${await layer.from(session, rows)}`;
}
