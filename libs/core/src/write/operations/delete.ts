import { type Expr, TRUE } from '#lib/expr';
import type { DeltaTable } from '../../delta-table.js';
import { liveRowCount, numbered } from '../rewriting/file-scan.js';
import { findMatches, markMatches } from '../rewriting/matching-rows.js';
import { hasFeed, rewriteFiles } from '../rewriting/rewrite-files.js';
import { conditionOf, type Expression, predicateParameter } from '../rows/expressions.js';
import { transact } from '../transaction/transact.js';
import type { Transaction } from '../transaction/transaction.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';

export interface DeleteOptions extends WriteOptions {
  /** Default: every row. */
  readonly where?: Expression | undefined;
  /** False keeps the deleted rows out of change files. The feed then shows whole files as removed and added. */
  readonly changeData?: boolean | undefined;
}

export function deleteRows(table: DeltaTable, options: DeleteOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: false }, async (tx) => {
    const condition = conditionOf(options.where ?? TRUE, tx.snapshot);
    const numDeletedRows = await removeRows(tx, condition, options.changeData);
    return {
      operation: 'DELETE',
      parameters: { predicate: predicateParameter(options.where) },
      rowCount: numDeletedRows,
      metrics: { numDeletedRows, numCopiedRows: tx.written.rows, ...tx.fileMetrics() },
    };
  });
}

/** A file whose statistics prove that all its rows go is dropped unread. Gives the number of rows removed. */
export async function removeRows(tx: Transaction, condition: Expr, changeData = true): Promise<number> {
  tx.assertMayRemoveRows();
  const planned = tx.read(condition);
  const files = numbered(planned);
  const whole = files.filter(({ number }) => planned[number]!.verdict === 'always');
  const open = files.filter(({ number }) => planned[number]!.verdict === 'maybe');
  const uncounted = whole.filter(({ file }) => liveRowCount(file) === undefined);
  let rowCount = whole.reduce((sum, { file }) => sum + (liveRowCount(file) ?? 0), 0);
  let dropped = whole;
  if (open.length + uncounted.length > 0) {
    await tx.withSession(async (session) => {
      const matches = await findMatches(session, tx, open, condition);
      rowCount += matches.rowCount + (await findMatches(session, tx, uncounted, TRUE)).rowCount;
      // Readers of the feed look at removed files only in a commit without change files.
      const writesChanges = changeData && hasFeed(tx) && matches.files.length > 0;
      if (writesChanges) dropped = [];
      await rewriteFiles(session, tx, {
        files: writesChanges ? [...matches.files, ...whole] : matches.files,
        edits: ['delete'],
        columns: tx.definition.fields,
        mark: markMatches(session, tx, condition),
        writesChanges,
      });
    });
  }
  tx.remove(dropped.map(({ file }) => file));
  return rowCount;
}
