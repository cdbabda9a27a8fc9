import { randomUUID } from 'node:crypto';
import { column, type Field, Types } from '#lib/expr';
import { gather } from '../engine/parts.js';
import { columnAt, columnList } from '../engine/sql-text.js';
import { CompiledQuery } from '../read/compiled-query.js';
import type { NamedExpr, Query } from '../read/query.js';
import { scanParts } from '../read/scan-parts.js';
import type { Scan } from '../read/scan.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type FileSlice, scanOf } from './file-slice.js';

/** No table's column can have this name. */
const SLICE_NUMBER: Field = { name: randomUUID(), type: Types.long, nullable: false };

export interface Comparing extends Pick<Query, 'rowFilter' | 'hashKey' | 'signal'> {
  readonly view: readonly NamedExpr[];
}

/**
 * How many rows each slice inserts beyond those that the slices delete, as far as the filter and the view show them.
 * Undefined where a deleted row does not come back.
 */
export function newRowsOf(
  snapshot: Snapshot,
  slices: readonly FileSlice[],
  { rowFilter, view, hashKey, signal }: Comparing,
): Promise<number[] | undefined> {
  // Those that delete have negative numbers.
  const signed = slices.map((slice, index) => ({
    ...slice,
    given: [...slice.given, slice.change?.type === 'delete' ? -1n : BigInt(index)],
  }));
  const scan: Scan = {
    ...scanOf(snapshot, slices[0]),
    fields: [...snapshot.fields, SLICE_NUMBER],
    given: [...snapshot.partitionFields, SLICE_NUMBER],
    files: () => signed,
  };
  const inputs = [...view.map(({ expr }) => expr), column([SLICE_NUMBER.name], SLICE_NUMBER.type)];
  const named = inputs.map((expr, index) => ({ name: columnAt(index), expr }));
  const query = new CompiledQuery(scan.fields, { rowFilter, view: named, hashKey });
  return snapshot.table.lakehouse.engine.withSession(signal, async (session) => {
    const raw = scanParts(session, scan, signed, {
      used: query.rawColumns,
      outsideRoots: [],
      mayStopEarly: false,
      visible: { rowFilter, hashKey },
    });
    const rows = await gather(session, query.parts(session, raw));
    const [values, slice] = [columnList(view.length).join(', '), columnAt(view.length)];
    const counts = `SELECT ${values}, ${slice} AS slice, count(*) AS n FROM (${rows}) GROUP BY ALL`;
    // The deleted rows come first, and the inserted ones make up for them in turn.
    const balances = `SELECT slice, n, sum(IF(slice < 0, -n, n)) OVER alike AS total,
        sum(IF(slice < 0, -n, n)) OVER (alike ORDER BY slice) AS so_far
      FROM (${counts}) WINDOW alike AS (PARTITION BY ${values})`;
    const found = await session.allRows(
      `SELECT slice AS c0, CAST(sum(greatest(0, least(n, so_far))) AS BIGINT) AS c1, bool_or(total < 0) AS c2
       FROM (${balances}) GROUP BY slice`,
      [Types.long, Types.long, Types.boolean],
    );
    if (found.some(([, , loses]) => loses)) return undefined;
    const added = new Map(found.map(([index, count]) => [Number(index), Number(count)]));
    return slices.map((_, index) => added.get(index) ?? 0);
  });
}
