import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { column, type Expr, isTrue, TRUE, Types } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import { gather } from '../engine/parts.js';
import { columnAt } from '../engine/sql-text.js';
import { CompiledQuery } from '../read/compiled-query.js';
import type { NamedExpr } from '../read/query.js';
import { scanParts } from '../read/scan-parts.js';
import type { DataFile } from '../snapshot/data-file.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { buildFile } from './build-file.js';
import { readBuilt } from './built-layout.js';
import { declaredSize } from './declared-size.js';
import { scanOf, sliceOf } from './file-slice.js';
import type { FileSpec } from './file-spec.js';
import { columnsToMeasure, plainBytesSql } from './plain-bytes.js';
import { sourceFinder } from './source-file.js';

export const hashKey = () => 'key';

export const hashed = (name: string): NamedExpr => ({
  name,
  expr: { kind: 'keyedHash', type: Types.string, operand: column([name], Types.string), keyId: 'k' },
});

export interface Serving {
  view: readonly NamedExpr[];
  rowFilter?: Expr;
  hidesRows?: boolean;
  isMeasured?: boolean;
}

/** Counts, and measures if asked to, what is visible of one file. */
export async function specOf(snapshot: Snapshot, file: DataFile, serving: Serving): Promise<FileSpec> {
  const { view, rowFilter = TRUE, hidesRows = !isTrue(rowFilter) } = serving;
  const slice = sliceOf(snapshot, file);
  const scan = scanOf(snapshot, slice);
  const measured = serving.isMeasured ? columnsToMeasure(view) : [];
  const query = new CompiledQuery(scan.fields, {
    rowFilter,
    view: [...measured, { name: ' ', expr: TRUE }],
    hashKey,
  });
  const sums = [
    'count(*)',
    ...measured.map(({ expr }, at) => `sum(${plainBytesSql(columnAt(at), expr.type)})`),
  ];
  const [counted] = await snapshot.table.lakehouse.engine.withSession(undefined, async (session) => {
    const options = { used: query.rawColumns, outsideRoots: [], mayStopEarly: false };
    const rows = await gather(session, query.parts(session, scanParts(session, scan, [slice], options)));
    const list = sums.map((sum, at) => `${sum} AS ${columnAt(at)}`);
    return session.allRows(
      `SELECT ${list.join(', ')} FROM (${rows})`,
      sums.map(() => Types.long),
    );
  });
  const [rowCount = 0, ...sizes] = counted!.map(Number);
  const measuredBytes = Object.fromEntries(measured.map(({ name }, at) => [name, sizes[at]!]));
  const source = await (await sourceFinder(snapshot, []))(slice);
  return {
    snapshot,
    slice,
    source,
    shape: { view, rowFilter, hidesRows },
    visible: { rowCount, measuredBytes },
  };
}

/** Builds a file within its declared size, and reads it at that size. */
export async function served(spec: FileSpec, folder: string) {
  const declared = await declaredSize(spec);
  const target = join(folder, randomUUID());
  const outcome = await buildFile(spec, target, { maxSize: declared, hashKey });
  if (outcome.kind === 'overflow') throw new Error(`The file overflows its ${declared} bytes`);
  const { layout } = outcome;
  const size = declared ?? layout.size;
  const read = (range: ByteRange, at = size) =>
    buffer(
      readBuilt(layout, at, range, {
        source: (part) => spec.source.read(part),
        built: ({ start, end }) => createReadStream(target, { start, end: end - 1 }),
      }),
    );
  return { layout, size, target, read, bytes: await read({ start: 0, end: size }) };
}
