import type { DeltaTable } from '../../delta-table.js';
import type { Session } from '../../engine/session.js';
import { columnAt, sqlType } from '../../engine/sql-text.js';
import type { EngineRows } from '../../rows/engine-rows.js';
import { inputOf } from '../rows/append-input.js';
import { assertAssignable } from '../rows/assignments.js';
import { type Expression, predicateParameter, textOf } from '../rows/expressions.js';
import { transact } from '../transaction/transact.js';
import type { WriteResult } from '../transaction/write-options.js';
import type { MergeOptions } from './merge-options.js';
import { planMerge } from './merge-plan.js';
import { MergeRun } from './merge-run.js';

export function merge(table: DeltaTable, options: MergeOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: true }, async (tx) => {
    const input = inputOf(table.lakehouse.engine, tx.snapshot.fields, options.source);
    const plan = planMerge(tx.snapshot, input.columns, options);
    if (plan.matched.length + plan.notMatchedBySource.length > 0) tx.assertMayRemoveRows();
    tx.definition = plan.definition;
    const { fields } = plan.definition;

    const { numSourceRows, inserted, updated, deleted, copied } = await tx.withSession(async (session) => {
      for (const { action } of [...plan.matched, ...plan.notMatched, ...plan.notMatchedBySource]) {
        if (action !== 'delete') assertAssignable(session, fields, action);
      }
      const source = await materialize(session, input, fields.length);
      return {
        numSourceRows: source.rowCount,
        ...(await new MergeRun(session, tx, plan, source.table).run()),
      };
    }, input.signal);
    return {
      operation: 'MERGE',
      parameters: {
        predicate: predicateParameter(options.on),
        matchedPredicates: clausesParameter(options.matched),
        notMatchedPredicates: clausesParameter(options.notMatched),
        notMatchedBySourcePredicates: clausesParameter(options.notMatchedBySource),
      },
      rowCount: inserted + updated + deleted,
      metrics: {
        numSourceRows,
        numTargetRowsInserted: inserted,
        numTargetRowsUpdated: updated,
        numTargetRowsDeleted: deleted,
        numTargetRowsCopied: copied,
        numOutputRows: tx.written.rows,
        numTargetFilesAdded: tx.written.files,
        numTargetFilesRemoved: tx.removes.length,
        numTargetChangeFilesAdded: tx.changeFiles.length,
      },
    };
  });
}

/** The source is read once, so every step sees the same rows. Its columns are numbered from `first`. */
async function materialize(
  session: Session,
  input: EngineRows,
  first: number,
): Promise<{ table: string; rowCount: number }> {
  const table = session.newTableName();
  const columns = input.columns.map(({ type }, i) => `${columnAt(first + i)} ${sqlType(type)}`);
  await session.run(`CREATE TEMP TABLE ${table} (${columns.join(', ')})`);
  let rowCount = 0;
  for await (const { sql } of input.parts(session)) {
    rowCount += (await session.run(`INSERT INTO ${table} ${sql}`)).rowsChanged;
  }
  return { table, rowCount };
}

function clausesParameter(
  clauses: readonly { when?: Expression | undefined; action?: string }[] = [],
): string {
  return JSON.stringify(
    clauses.map(({ when, action = 'insert' }) => ({ predicate: when && textOf(when), actionType: action })),
  );
}
