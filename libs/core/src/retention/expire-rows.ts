import { TRUE, typeName } from '#lib/expr';
import type { DeltaTable } from '../delta-table.js';
import { removeRows } from '../write/operations/delete.js';
import { liveRowCount, numbered } from '../write/rewriting/file-scan.js';
import { findMatches } from '../write/rewriting/matching-rows.js';
import { conditionOf, predicateParameter } from '../write/rows/expressions.js';
import { transact } from '../write/transaction/transact.js';
import type { Transaction } from '../write/transaction/transaction.js';
import type { Summary, WriteOptions, WriteResult } from '../write/transaction/write-options.js';
import { timeBefore } from './duration.js';
import { type RetentionSettings, soundSettingsOf } from './settings.js';

export interface ExpiryOptions extends WriteOptions {
  readonly now?: Date | undefined;
  /** Only counts the rows, as the metric `numDeletedRows`. */
  readonly dryRun?: boolean | undefined;
}

/** A date expires once all of its day has. A time without a zone counts as UTC, and NULL never expires. */
export function expiryCondition(
  { column, duration }: NonNullable<RetentionSettings['rows']>,
  now: Date,
): string {
  const type = typeName(column.type);
  const time = timeBefore(now, duration).toISOString().replace('T', ' ');
  return `\`${column.name.replaceAll('`', '``')}\` < ${type} '${time.slice(0, type === 'DATE' ? 10 : -1)}'`;
}

/** Deletes the rows that are older than the table's `weir.retention` properties allow. */
export function expireRows(table: DeltaTable, options: ExpiryOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: false }, async (tx): Promise<Summary> => {
    const { rows } = soundSettingsOf(tx.snapshot);
    if (!rows) return { operation: 'DELETE', parameters: {} };
    const where = expiryCondition(rows, options.now ?? new Date());
    const numDeletedRows = options.dryRun
      ? await countRows(tx, where)
      : await removeRows(tx, conditionOf(where, tx.snapshot));
    return {
      operation: 'DELETE',
      parameters: { predicate: predicateParameter(where) },
      rowCount: numDeletedRows,
      metrics: { numDeletedRows, numCopiedRows: tx.written.rows, ...tx.fileMetrics() },
    };
  });
}

async function countRows(tx: Transaction, where: string): Promise<number> {
  tx.assertMayRemoveRows();
  const condition = conditionOf(where, tx.snapshot);
  const planned = tx.read(condition);
  const files = numbered(planned);
  const whole = files.filter(({ number }) => planned[number]!.verdict === 'always');
  const open = files.filter(({ number }) => planned[number]!.verdict === 'maybe');
  const uncounted = whole.filter(({ file }) => liveRowCount(file) === undefined);
  let count = whole.reduce((sum, { file }) => sum + (liveRowCount(file) ?? 0), 0);
  if (open.length + uncounted.length === 0) return count;
  await tx.withSession(async (session) => {
    count += (await findMatches(session, tx, open, condition)).rowCount;
    count += (await findMatches(session, tx, uncounted, TRUE)).rowCount;
  });
  return count;
}
