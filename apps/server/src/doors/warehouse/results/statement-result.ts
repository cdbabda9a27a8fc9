import type { Rows } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { DataType } from '#lib/expr';
import { plainRows, type StatementResult } from '#lib/statements';
import type { Request } from '../thrift/cli-types.js';
import { type Batch, noRows, plainBatch, type Result } from './result.js';

type Execute = Request<'ExecuteStatement'>;

/** Arrow if the client takes all of the columns' types that way. A limit on rows needs batches that can be cut. */
export function queryResult({ rows, warnings }: StatementResult, request: Execute): Result {
  const limit = rowLimitOf(request);
  const asArrow =
    request.canReadArrowResult &&
    limit === Infinity &&
    rows.columns.every(({ type }) => takesAsArrow(request, type));
  const content = asArrow ? arrowBatches(rows) : { batches: plainBatches(rows, limit) };
  return { columns: rows.columns, warnings, ...content };
}

/** Any other statement. It has not finished before its work is done, and fails if part of that did. */
export async function commandResult(outcome: StatementResult, request: Execute): Promise<Result> {
  const { rows, warnings, worksWhileRead } = outcome;
  const modifies = rows.columns[0]?.name === 'num_affected_rows';
  if (!worksWhileRead && !modifies && rows.columns.length > 0) {
    assertComplete(outcome);
    return { columns: rows.columns, warnings, batches: plainBatches(rows, rowLimitOf(request)) };
  }
  const all = [];
  for await (const batch of plainRows(rows)) all.push(batch);
  assertComplete(outcome);
  if (rows.columns.length === 0) return { ...noRows(), warnings };
  const modifiedRows = modifies ? Number(all[0]?.[0]?.[0] ?? 0) : undefined;
  return { columns: rows.columns, warnings, modifiedRows, batches: replayed(all.map(plainBatch)) };
}

export function assertComplete({ failures }: StatementResult): void {
  if (failures.length > 0)
    throw new WeirError('INCOMPLETE', 'Only part of the work was done', { suggestion: failures.join(' ') });
}

function rowLimitOf({ resultRowLimit = 0 }: Execute): number {
  return resultRowLimit > 0 ? resultRowLimit : Infinity;
}

function takesAsArrow(
  { useArrowNativeTypes: native = {} }: Execute,
  { kind }: DataType,
): boolean | undefined {
  if (kind === 'timestamp' || kind === 'timestamp_ntz') return native.timestamps;
  if (kind === 'decimal') return native.decimals;
  return ['array', 'map', 'struct', 'variant'].includes(kind) ? native.nested : true;
}

function arrowBatches(rows: Rows): Pick<Result, 'batches' | 'arrowSchema'> {
  let schema: Uint8Array | undefined;
  async function* batches(): AsyncIterable<Batch> {
    let sent = 0;
    for await (const message of rows.encode('arrow')) {
      schema ??= message;
      const rowCount = rows.rowCount - sent;
      sent += rowCount;
      if (rowCount > 0) yield { rowCount, byteCount: message.length, content: message };
    }
  }
  return { batches: batches(), arrowSchema: () => schema! };
}

async function* plainBatches(rows: Rows, limit: number): AsyncIterable<Batch> {
  let left = limit;
  for await (const batch of plainRows(rows)) {
    yield plainBatch(batch.length > left ? batch.slice(0, left) : batch);
    left -= batch.length;
    if (left < 0) return;
  }
}

async function* replayed(batches: readonly Batch[]): AsyncIterable<Batch> {
  yield* batches;
}
