import { WeirError } from '#lib/errors';
import { TRUE } from '#lib/expr';
import type { DeltaTable } from '../../delta-table.js';
import { numbered } from '../rewriting/file-scan.js';
import { findMatches, markMatches } from '../rewriting/matching-rows.js';
import { hasFeed, rewriteFiles } from '../rewriting/rewrite-files.js';
import { assertAssignable, type Assignments, checkedAssignments } from '../rows/assignments.js';
import { conditionOf, type Expression, predicateParameter } from '../rows/expressions.js';
import { transact } from '../transaction/transact.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';

export interface UpdateOptions extends WriteOptions {
  /** Every value is computed from the row as it was. */
  readonly set: Assignments;
  readonly where?: Expression | undefined;
}

export function updateRows(table: DeltaTable, options: UpdateOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: true }, async (tx) => {
    tx.assertMayRemoveRows();
    const { fields } = tx.snapshot;
    const condition = conditionOf(options.where ?? TRUE, { fields });
    const assignments = checkedAssignments(options.set, fields, { fields });
    if (assignments.length === 0) throw new WeirError('INVALID_ARGUMENT', 'An update must set a column');
    const numUpdatedRows = await tx.withSession(async (session) => {
      assertAssignable(session, fields, assignments);
      const { files, rowCount } = await findMatches(session, tx, numbered(tx.read(condition)), condition);
      const mark = markMatches(session, tx, condition);
      await rewriteFiles(session, tx, {
        files,
        edits: [assignments],
        columns: fields,
        mark,
        writesChanges: hasFeed(tx),
      });
      return rowCount;
    });
    return {
      operation: 'UPDATE',
      parameters: { predicate: predicateParameter(options.where) },
      rowCount: numUpdatedRows,
      metrics: { numUpdatedRows, numCopiedRows: tx.written.rows - numUpdatedRows, ...tx.fileMetrics() },
    };
  });
}
