import type { QueryRequest } from '../engine/query-engines.js';
import type { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { Rows } from '../rows/rows.js';

/** The same rows, computed under the limits on a reader's query, by an engine that can open no other table's files. */
export function limitedRows({ queryEngines }: Lakehouse, rows: Rows, request: QueryRequest): Rows {
  if (!(rows instanceof EngineRows)) throw new Error('The rows are not computed by the engine');
  const engine: EngineRows['engine'] = {
    open: (signal) => queryEngines.open(request, signal),
    withSession: async (signal, work) => (await engine.open(signal)).use(work),
  };
  return new EngineRows(engine, rows.columns, rows.parts, rows.signal);
}
