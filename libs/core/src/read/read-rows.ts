import type { Expr } from '#lib/expr';
import { Layer } from '../engine/layer.js';
import type { Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import type { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { Rows } from '../rows/rows.js';
import type { FilePlan } from '../skipping/file-plan.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { CompiledQuery } from './compiled-query.js';
import { type NamedExpr, type Query, skippingPredicate } from './query.js';
import { scanParts } from './scan-parts.js';
import { type Scan, type ScanFile, scanFileOf } from './scan.js';
import { selectListOf } from './select-list.js';

/** Smaller reads gain little from more threads, and keep the order of their files. */
const PARALLEL_BYTES = 16 * 2 ** 20;

/** The files that `readRows` reads for this query. */
export function planRead(snapshot: Snapshot, query: Query = {}): FilePlan {
  return snapshot.plan(skippingPredicate(query));
}

/** The row filter is evaluated on every row, also in files whose statistics say that all rows pass. */
export function readRows(snapshot: Snapshot, query: Query = {}): Rows {
  function* files(predicate: Expr): Generator<ScanFile> {
    for (const file of snapshot.plan(predicate).files()) yield scanFileOf(snapshot, file);
  }
  const explainMissing: Scan['explainMissing'] = (url) => snapshot.table.explainMissingFile(snapshot, url);
  const { fields, partitionFields: given } = snapshot;
  return readScan({ snapshot, fields, given, isUnordered: true, files, explainMissing }, query);
}

const byUrl = (a: ScanFile, b: ScanFile): number => Number(a.url > b.url) - Number(a.url < b.url);

export function readScan(scan: Scan, query: Query): Rows {
  // Compiling here refuses a bad query at once. Each pass compiles again, for its own session's tables.
  const { columns } = new CompiledQuery(scan.fields, query);
  const parts: EngineRows['parts'] = async function* (session) {
    const compiled = new CompiledQuery(scan.fields, query);
    let files = (await scan.filesUnder?.(session, query)) ?? scan.files(skippingPredicate(query));
    let inAnyOrder = false;
    if (query.sortsFiles) files = [...files].sort(byUrl);
    else if (scan.isUnordered && compiled.isPlain) {
      const all = (files = [...files]);
      inAnyOrder = all.reduce((bytes, { logged }) => bytes + (logged?.size ?? 0), 0) >= PARALLEL_BYTES;
    }
    const raw = scanParts(session, scan, files, {
      used: compiled.rawColumns,
      outsideRoots: query.outsideRoots ?? [],
      mayStopEarly: compiled.mayStopEarly,
      visible: query,
    });
    for await (const part of compiled.parts(session, withLinksRemoved(session, raw)))
      yield { ...part, inAnyOrder };
  };
  return new EngineRows(scan.snapshot.table.lakehouse.engine, columns, parts, query.signal);
}

/** A batch's downloads are unlinked as soon as it has been read. Those of earlier scans may still be needed. */
async function* withLinksRemoved({ downloadLinks }: Session, parts: Parts): Parts {
  const earlier = downloadLinks.count;
  for await (const part of parts) {
    yield part;
    if (!part.isLast) await downloadLinks.removeAllButFirst(earlier);
  }
}

/** SELECT without FROM: one row. */
export function selectConstants(lakehouse: Lakehouse, select: readonly NamedExpr[]): Rows {
  const columns = select.map(({ name, expr }) => ({ name, type: expr.type }));
  return new EngineRows(lakehouse.engine, columns, async function* (session) {
    const layer = new Layer([]);
    const list = selectListOf(layer, select)(session);
    yield { sql: `SELECT ${list.join(', ')} FROM ${await layer.from(session, 'SELECT true')}`, isLast: true };
  });
}
